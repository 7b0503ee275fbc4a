//! The local web page and the server behind it. The page draws what it is sent and knows no rules.

mod assets;
mod guard;
mod json;
mod library;
mod openings;
mod positions;
mod review;
mod routes;
mod runs;
mod thinking;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use serde_json::Value;

use crate::{AgentLoader, Error, Result, Rng};
use json::ApiResult;
use library::Library;
use thinking::{Deadline, Effort, Thinker};

const MAX_THINK_TIME: Duration = Duration::from_secs(60);

pub struct Settings {
    pub runs: PathBuf,
    pub think_time: Duration,
    pub seed: u64,
}

/// What every request may use.
struct App {
    library: Library,
    thinker: Thinker,
}

impl App {
    /// Answers with quick work, which may read files and so must not hold up the server's thread.
    async fn look_up(self: Arc<Self>, work: impl FnOnce(&Library) -> Result<Value> + Send + 'static) -> ApiResult {
        let task = tokio::task::spawn_blocking(move || Error::catch(|| work(&self.library)));
        Ok(Json(task.await.map_err(Error::failure)??))
    }

    /// Answers with work that waits for its turn and then has a deadline.
    async fn think(
        self: Arc<Self>,
        effort: Effort,
        work: impl FnOnce(&Library, &Deadline, Rng) -> Result<Value> + Send + 'static,
    ) -> ApiResult {
        let app = self.clone();
        Ok(Json(self.thinker.think(effort, move |deadline, rng| work(&app.library, deadline, rng)).await?))
    }
}

pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    app: Arc<App>,
}

impl Server {
    /// Listens on the loopback address only.
    pub fn bind(port: u16, settings: Settings, agents: &AgentLoader) -> Result<Self> {
        if settings.think_time > MAX_THINK_TIME {
            return Err(Error::input(format!("--think-time is limited to {} seconds", MAX_THINK_TIME.as_secs())));
        }
        let refusal = |cause| Error::failure(format!("cannot listen on port {port}: {cause}. Try another --port"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(refusal)?;
        let address = listener.set_nonblocking(true).and_then(|()| listener.local_addr()).map_err(refusal)?;
        let app = App {
            library: Library::new(settings.runs, agents),
            thinker: Thinker::new(settings.think_time, settings.seed),
        };
        Ok(Self { listener, address, app: Arc::new(app) })
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    pub fn run(self) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::failure)?;
        let serve =
            async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes::router(self.app)).await };
        runtime.block_on(serve).map_err(Error::failure)
    }
}

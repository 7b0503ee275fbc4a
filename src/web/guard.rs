//! Keeps other sites from using the server through the user's browser.

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

const RESPONSE_HEADERS: [(HeaderName, &str); 3] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

/// A foreign `Host` is a name that someone has pointed at this machine. Any port will do, so that tunnels work.
fn is_local(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()).map(str::to_lowercase) else {
        return false;
    };
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host.as_str(), |(name, _)| name);
    let is_own = |origin: &HeaderValue| origin.as_bytes().eq_ignore_ascii_case(format!("http://{host}").as_bytes());
    ["localhost", "127.0.0.1", "[::1]"].contains(&name) && headers.get_all(header::ORIGIN).iter().all(is_own)
}

pub async fn guard(request: Request, next: Next) -> Response {
    let mut response = if is_local(request.headers()) {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, "This server answers only its own page, at localhost.").into_response()
    };
    response.headers_mut().extend(RESPONSE_HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

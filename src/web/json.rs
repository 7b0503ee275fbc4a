//! JSON requests and errors, in the forms that the page uses.

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Error, ErrorKind};

/// A request's body. It is `axum::Json`, whose refusal of the body's content becomes an [`ApiError`].
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        match Json::from_request(request, state).await {
            Ok(Json(value)) => Ok(Self(value)),
            Err(cause @ (JsonRejection::JsonSyntaxError(_) | JsonRejection::JsonDataError(_))) => {
                Err(ApiError(Error::input(format!("the request cannot be read: {}", cause.body_text())))
                    .into_response())
            }
            Err(other) => Err(other.into_response()),
        }
    }
}

/// It is sent as `{"error": MESSAGE}`.
pub struct ApiError(Error);

/// What every handler gives.
pub type ApiResult = Result<Json<Value>, ApiError>;

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = match self.0.kind() {
            ErrorKind::Input => StatusCode::BAD_REQUEST,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(json!({ "error": self.0.to_string() }))).into_response()
    }
}

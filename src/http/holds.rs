//! Making a hold, and timing it.

use std::sync::LazyLock;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use metrics::{Counter, Histogram};
use utoipa_axum::routes;

use super::auth::Keys;
use super::bookings::BookingView;
use super::extract::{ORDINARY, Path, idempotency_key, read_json};
use super::throttle::Throttle;
use super::{AppState, Routes};
use crate::domain::{Caller, Id, Line, Refusal};
use crate::service::booking::{BookingDetails, HoldRequest};
use crate::service::catalog::Saved;
use crate::service::{Error, Result};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(hold_seats))
}

/// Hold seats
///
/// All or nothing. A 201 is durable. A repeat under the same key gets the first booking as it stands now.
/// An admin's hold is the box office's: it has no cap and no sale window.
#[utoipa::path(post, path = "/v1/shows/{id}/holds", tag = "booking", request_body = HoldRequest,
    security(("booking" = []), ("fan" = []), ("admin" = [])),
    params(("Idempotency-Key" = Line, Header, description = "Scoped to the user. Send it again after a 503 or a timeout.")),
    responses((status = CREATED, body = BookingView), (status = OK, description = "A repeat", body = BookingView)))]
fn hold_seats(app: AppState, request: Request) -> impl Future<Output = Response> {
    let arrival = Arrival::read(&app.keys, Some(&app.throttle), request);
    async move {
        let bookings = &app.engine.bookings;
        arrival
            .answer(async |call, request| {
                bookings
                    .hold(&call.caller, &call.show, &call.key, request)
                    .await
            })
            .await
    }
}

/// What a hold's path and headers say.
pub struct HoldCall {
    pub caller: Caller,
    pub show: Id,
    pub key: Line,
}

/// Everything about a hold but the deciding, which the load test's baselines do in their own way.
/// The head is read at once, so that the request's future, which is copied about, stays small.
pub struct Arrival {
    started: Instant,
    call: Result<HoldCall>,
    body: Body,
}

impl Arrival {
    pub fn read(keys: &Keys, throttle: Option<&Throttle>, request: Request) -> Self {
        let started = Instant::now();
        let (mut head, body) = request.into_parts();
        Self {
            started,
            call: read_head(keys, throttle, &mut head, started),
            body,
        }
    }

    pub async fn answer(
        self,
        decide: impl AsyncFnOnce(&HoldCall, &HoldRequest) -> Result<Saved<BookingDetails>>,
    ) -> Response {
        let result = async {
            let call = self.call.as_ref().map_err(Error::clone)?;
            let request = read_json(self.body, ORDINARY).await?;
            decide(call, &request).await
        };
        respond(result.await, self.started)
    }
}

fn read_head(
    keys: &Keys,
    throttle: Option<&Throttle>,
    head: &mut Parts,
    now: Instant,
) -> Result<HoldCall> {
    let caller = keys.identify(&head.headers)?;
    if let Some(throttle) = throttle {
        throttle.check(&caller, head, now)?;
    }
    let path = Path::from_request_parts(head, &()).now_or_never();
    let Path(show) = path.expect("a path is read without waiting")?;
    Ok(HoldCall {
        caller,
        show,
        key: idempotency_key(&head.headers)?,
    })
}

fn respond(result: Result<Saved<BookingDetails>>, started: Instant) -> Response {
    let (count, seconds) = &METRICS[Outcome::of(&result) as usize];
    let response = match result {
        Ok(Saved { created, item }) => Saved {
            created,
            item: BookingView::from(&item),
        }
        .into_response(),
        Err(error) => error.into_response(),
    };
    count.increment(1);
    seconds.record(started.elapsed());
    response
}

#[derive(Clone, Copy, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Outcome {
    Held,
    Repeated,
    Taken,
    Refused,
    Invalid,
    Unavailable,
    Error,
}

impl Outcome {
    fn of<T>(result: &Result<Saved<T>>) -> Self {
        match result {
            Ok(Saved { created: true, .. }) => Self::Held,
            Ok(_) => Self::Repeated,
            Err(Error::Refused(Refusal::SeatsUnavailable { .. } | Refusal::NotEnoughSeats)) => {
                Self::Taken
            }
            Err(error) => match error.status_and_code().0 {
                403 | 409 | 429 => Self::Refused,
                503 => Self::Unavailable,
                500 => Self::Error,
                _ => Self::Invalid,
            },
        }
    }
}

static METRICS: LazyLock<Vec<(Counter, Histogram)>> = LazyLock::new(|| {
    let register = |outcome| {
        let labels = [("outcome", <&str>::from(outcome))];
        (
            metrics::counter!("hotseat_holds_total", &labels),
            metrics::histogram!("hotseat_hold_seconds", &labels),
        )
    };
    <Outcome as strum::VariantArray>::VARIANTS
        .iter()
        .map(register)
        .collect()
});

//! Making a hold, and timing it.

use std::sync::LazyLock;
use std::time::Instant;

use axum::extract::{FromRequestParts, Request};
use axum::response::{IntoResponse, Response};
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
async fn hold_seats(app: AppState, request: Request) -> Response {
    let bookings = &app.engine.bookings;
    answer(&app.keys, Some(&app.throttle), request, async |call| {
        bookings
            .hold(&call.caller, &call.show, &call.key, &call.request)
            .await
    })
    .await
}

pub struct HoldCall {
    pub caller: Caller,
    pub show: Id,
    pub key: Line,
    pub request: HoldRequest,
}

/// Everything about a hold but the deciding, which the load test's baselines do in their own way.
pub async fn answer(
    keys: &Keys,
    throttle: Option<&Throttle>,
    request: Request,
    decide: impl AsyncFnOnce(HoldCall) -> Result<Saved<BookingDetails>>,
) -> Response {
    let started = Instant::now();
    let result = match read(keys, throttle, request, started).await {
        Ok(call) => decide(call).await,
        Err(error) => Err(error),
    };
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

async fn read(
    keys: &Keys,
    throttle: Option<&Throttle>,
    request: Request,
    now: Instant,
) -> Result<HoldCall> {
    let (mut parts, body) = request.into_parts();
    let caller = keys.identify(&parts.headers)?;
    throttle.map_or(Ok(()), |throttle| throttle.check(&caller, &parts, now))?;
    let Path(show) = Path::from_request_parts(&mut parts, &()).await?;
    let key = idempotency_key(&parts.headers)?;
    drop(parts);
    Ok(HoldCall {
        caller,
        show,
        key,
        request: read_json(body, ORDINARY).await?,
    })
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

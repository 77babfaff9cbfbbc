//! Starting a payment.

use std::time::Duration;

use serde::Deserialize;
use utoipa::ToSchema;

use super::{Payments, Result};
use crate::domain::{
    BookingId, Caller, Id, Line, Payment, PaymentStatus, Provider, Refusal, Show, ShowStatus,
};
use crate::gateway::Gateway;
use crate::ledger::{self, Db, payments};
use crate::service::booking::Transition;
use crate::service::catalog::Saved;

const MAX_PAYMENTS_A_BOOKING: usize = 20;

/// How long a repeat waits, between looks, for the first call to hear from the gateway.
const PAUSES_MS: [u64; 6] = [20, 50, 100, 200, 500, 1_000];

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PaymentRequest {
    /// By default the first that is set up.
    pub gateway: Option<Provider>,
    /// In the gateway's own words, such as `card` or `upi`. By default the fan chooses.
    pub method: Option<Id>,
}

impl Payments {
    pub async fn start(
        &self,
        caller: &Caller,
        booking: BookingId,
        key: &Line,
        request: &PaymentRequest,
    ) -> Result<Saved<Payment>> {
        let opening = self
            .bookings
            .transition(caller, booking, async |db, locked| {
                self.open(db, locked, key, request).await
            });
        let (
            details,
            Saved {
                created,
                item: mut payment,
            },
        ) = opening.await?;
        let id = payment.id;
        if payment.gateway == Provider::Free {
            let (_, settled) = self
                .bookings
                .settle(caller, booking, false, async move |db, _| {
                    payments::get(db, id).await
                })
                .await?;
            return Ok(Saved {
                created,
                item: settled,
            });
        }

        let is_unstarted = |payment: &Payment| {
            payment.reference.is_none() && payment.status == PaymentStatus::Open
        };
        for pause_ms in PAUSES_MS.into_iter().filter(|_| !created) {
            if is_unstarted(&payment) && (chrono::Utc::now() - payment.created_at).num_seconds() < 2
            {
                tokio::time::sleep(Duration::from_millis(pause_ms)).await;
                payment = self
                    .ledger
                    .run(async |db| payments::get(db, id).await)
                    .await?;
            }
        }
        if is_unstarted(&payment) {
            if !created {
                details.booking.require_held(chrono::Utc::now())?;
            }
            let started = self
                .gateway(payment.gateway)?
                .start(&payment, request.method.as_deref(), !created)
                .await?;
            payment = self
                .ledger
                .run(async |db| {
                    payments::note_started(db, id, &started.reference, &started.checkout).await
                })
                .await?;
        }
        Ok(Saved {
            created,
            item: payment,
        })
    }

    async fn open(
        &self,
        db: &mut Db,
        locked: &mut Transition,
        key: &Line,
        request: &PaymentRequest,
    ) -> ledger::Result<Saved<Payment>> {
        let booking = &mut locked.booking;
        let show = &locked.show.show;
        let now = locked.now;
        let asked = format!(
            "{} {}",
            request.gateway.map_or("", Provider::name),
            request.method.as_deref().unwrap_or_default()
        );
        let request_key = BookingId::new(&booking.user_id, key);
        let earlier = payments::of_booking(db, booking.id).await?;
        match earlier.iter().find_map(|payment| {
            Some((
                payment,
                payment
                    .request
                    .as_ref()
                    .filter(|(key, _)| *key == request_key)?,
            ))
        }) {
            Some((first, (_, first_asked))) if *first_asked == asked => {
                return Ok(Saved {
                    created: false,
                    item: first.clone(),
                });
            }
            Some(_) => return Err(Refusal::IdempotencyKeyReused.into()),
            None if earlier.len() >= MAX_PAYMENTS_A_BOOKING => {
                return Err(Refusal::TooManyPayments.into());
            }
            None if show.terms.status == ShowStatus::Cancelled => {
                return Err(Refusal::HoldEnded.into());
            }
            None => booking.require_held(now)?,
        }

        let gateway = (booking.amount > 0)
            .then(|| self.choose_gateway(request.gateway, show))
            .transpose()?;
        gateway.map_or(Ok(()), |gateway| {
            gateway.check_payable(booking.amount, show.terms.currency)
        })?;
        let provider = gateway.map_or(Provider::Free, Gateway::provider);
        let mut payment = Payment::open(
            booking.id,
            provider,
            booking.amount,
            show.terms.currency,
            now,
        );
        payment.request = Some((request_key, asked));
        if gateway.is_some() {
            let started = booking.start_payment(show, &payment, now);
            payment.check_at = self.next_check(&payment, booking, now);
            locked.record(db, started).await?;
        }
        payments::save(db, &payment).await?;
        Ok(Saved {
            created: true,
            item: payment,
        })
    }

    fn choose_gateway(
        &self,
        wanted: Option<Provider>,
        show: &Show,
    ) -> Result<&dyn Gateway, Refusal> {
        let mut set_up = self
            .setup
            .gateways
            .iter()
            .filter(|gateway| wanted.is_none_or(|wanted| gateway.provider() == wanted))
            .peekable();
        set_up.peek().ok_or(Refusal::NoGateway(
            "no such gateway is set up; take the payment yourself, and confirm",
        ))?;
        let allowed = set_up.find(|gateway| !(show.terms.test && gateway.is_live()));
        Ok(&**allowed.ok_or(Refusal::NoGateway(
            "a test show cannot use a gateway's live keys",
        ))?)
    }
}

//! Putting a promo code on a hold, and taking it off.

use super::{BookingDetails, Bookings};
use crate::domain::{AppliedPromo, BookingId, Caller, Refusal, promo_code};
use crate::ledger::promos;
use crate::service::Result;

impl Bookings {
    pub async fn apply_promo(
        &self,
        caller: &Caller,
        id: BookingId,
        spelling: &str,
    ) -> Result<BookingDetails> {
        let code = promo_code(spelling).ok_or(Refusal::UnknownPromoCode)?;
        let applying = self.transition(caller, id, async |db, locked| {
            locked.booking.require_held(locked.now)?;
            if locked
                .booking
                .extras
                .promo
                .as_ref()
                .is_some_and(|applied| applied.code == code)
            {
                return Ok(());
            }
            let promo = promos::lock(db, &code)
                .await?
                .ok_or(Refusal::UnknownPromoCode)?;
            let (uses, users_uses) =
                promos::uses(db, &code, &locked.booking, promo.max_uses.unwrap_or(0)).await?;
            promo.check_usable(locked.show.terms.currency, locked.now, uses, users_uses)?;
            let changed = locked.booking.set_promo(
                Some(AppliedPromo {
                    code: code.clone(),
                    discount: promo.discount()?,
                }),
                locked.now,
            )?;
            locked.record_any(db, changed).await
        });
        Ok(applying.await?.0)
    }

    pub async fn remove_promo(&self, caller: &Caller, id: BookingId) -> Result<BookingDetails> {
        self.apply_rule(caller, id, |booking, _, now| booking.set_promo(None, now))
            .await
    }
}

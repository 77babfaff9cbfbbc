//! Starting payments, and settling them: deciding, once, whether money that has arrived buys the
//! booking or is refunded.

use std::sync::Arc;

use uuid::Uuid;

use super::edit::Edit;
use super::{NoEffect, PaymentKey, PaymentOrder};
use crate::domain::{
    BookingId, Capture, Contact, GatewayTerms, Line, Moment, Money, Origin, Payment, PaymentStatus,
    Phase, Provider, Refusal, Role, Show, ShowStatus, Verdict,
};

const MAX_PAYMENTS_A_BOOKING: usize = 20;

impl PaymentOrder {
    /// Tells a repeat from a reused key.
    fn summary(&self) -> String {
        let gateway = self.gateway.map_or("", Provider::name);
        format!("{gateway} {}", self.method.as_deref().unwrap_or_default())
    }

    fn choose_gateway(&self, show: &Show) -> Result<&GatewayTerms, Refusal> {
        let is_wanted =
            |terms: &&GatewayTerms| self.gateway.is_none_or(|wanted| terms.provider == wanted);
        let mut wanted = self.gateways.iter().filter(is_wanted).peekable();
        if wanted.peek().is_none() {
            return Err(Refusal::NoGateway(
                "no such gateway is set up; take the payment yourself, and confirm",
            ));
        }
        wanted
            .find(|terms| !(show.terms.test && terms.is_live))
            .ok_or(Refusal::NoGateway(
                "a test show cannot use a gateway's live keys",
            ))
    }
}

impl Edit<'_> {
    /// Finds one of the booking's payments, and makes it the one that the caller is told about.
    pub fn select_payment(&mut self, is_it: impl Fn(&Payment) -> bool) -> Option<usize> {
        self.payment = self.record.payments.iter().position(is_it);
        self.payment
    }

    pub fn require_payment(&mut self, id: Uuid) -> Result<usize, Refusal> {
        self.select_payment(|payment| payment.id == id)
            .ok_or(Refusal::NotFound("payment"))
    }

    fn add_payment(&mut self, payment: Payment, key: PaymentKey) -> usize {
        let index = self.record.payments.len();
        self.record.payments.push(payment);
        self.effects.payment_keys.insert(key);
        self.payment = Some(index);
        self.is_new_payment = true;
        index
    }

    fn new_payment(&self, gateway: Provider, amount: Money) -> Payment {
        Payment::open(
            self.record.booking.id,
            gateway,
            amount,
            self.show.terms.currency,
            self.now,
        )
    }

    pub fn confirm(
        &mut self,
        reference: &Line,
        amount: Money,
        contact: Option<&Arc<Contact>>,
    ) -> Result<(), NoEffect> {
        let is_repeat = |payment: &Payment| {
            payment.gateway == Provider::External && payment.reference.as_ref() == Some(reference)
        };
        if self.select_payment(is_repeat).is_some() {
            return Ok(());
        }
        let key = PaymentKey::Reference(reference.clone());
        if self.batch.is_in_use(&key) {
            return Err(Refusal::PaymentReferenceReused.into());
        }
        let mut payment = self.new_payment(Provider::External, amount);
        payment.reference = Some(reference.clone());
        // A second payer does not get the first one's tickets.
        if contact.is_some() && self.record.booking.judge(self.show, &payment) == Verdict::Accepted
        {
            self.record.booking.contact = contact.cloned();
        }
        let index = self.add_payment(payment, key);
        self.settle(index, false)
    }

    pub fn start_payment(&mut self, order: &PaymentOrder) -> Result<(), NoEffect> {
        let request_key = BookingId::new(&self.record.booking.user_id, &order.idempotency_key);
        let request = Some((request_key, order.summary()));
        let index = match self.select_payment(|payment| payment.request == request) {
            Some(repeated) => repeated,
            None => {
                let key = PaymentKey::Request(request_key);
                let payment = self.open_payment(order, &key)?;
                self.add_payment(Payment { request, ..payment }, key)
            }
        };
        if self.record.payments[index].gateway == Provider::Free {
            self.settle(index, false)?;
        }
        Ok(())
    }

    fn open_payment(
        &mut self,
        order: &PaymentOrder,
        key: &PaymentKey,
    ) -> Result<Payment, NoEffect> {
        if self.batch.is_in_use(key) {
            return Err(Refusal::IdempotencyKeyReused.into());
        }
        if self.record.payments.len() >= MAX_PAYMENTS_A_BOOKING {
            return Err(Refusal::TooManyPayments.into());
        }
        if self.show.terms.status == ShowStatus::Cancelled {
            return Err(Refusal::HoldEnded.into());
        }
        self.record.booking.require_held(self.now)?;

        let amount = self.record.booking.amount;
        if amount == 0 {
            return Ok(self.new_payment(Provider::Free, amount));
        }
        let gateway = order.choose_gateway(self.show)?;
        (gateway.check_payable)(amount, self.show.terms.currency)?;
        let mut payment = self.new_payment(gateway.provider, amount);
        let started = self
            .record
            .booking
            .start_payment(self.show, &payment, self.now);
        payment.check_at = payment.next_check(&self.record.booking, order.check_after, self.now);
        self.add_event(started)?;
        Ok(payment)
    }

    pub fn note_checkout(
        &mut self,
        id: Uuid,
        reference: &Line,
        checkout: &serde_json::Value,
    ) -> Result<(), NoEffect> {
        let index = self.require_payment(id)?;
        let payment = &mut self.record.payments[index];
        if payment.reference.get_or_insert_with(|| reference.clone()) == reference {
            payment.checkout = checkout.clone();
        }
        Ok(())
    }

    /// What counts is what was captured, even if that is not what was asked for.
    pub fn capture(
        &mut self,
        id: Uuid,
        capture: &Capture,
        is_refunded: bool,
    ) -> Result<(), NoEffect> {
        let index = self.require_payment(id)?;
        let payment = &mut self.record.payments[index];
        if payment.outcome.is_none() {
            payment
                .reference
                .get_or_insert_with(|| capture.reference.clone());
            payment.charge = Some(capture.charge.clone());
            payment.amount = capture.amount;
            payment.currency = capture.currency;
        }
        self.settle(index, is_refunded)
    }

    /// Frees the booking's seats if its time is up and this was its last open payment.
    pub fn abandon_payment(
        &mut self,
        id: Uuid,
        seen: Option<Verdict>,
        check_at: Option<Moment>,
    ) -> Result<(), NoEffect> {
        let index = self.require_payment(id)?;
        let payment = &mut self.record.payments[index];
        if payment.outcome == seen {
            payment.check_at = check_at;
            if payment.outcome.is_none() {
                payment.status = PaymentStatus::Abandoned;
            }
        }
        let may_bring_money = |payment: &Payment| {
            payment.status == PaymentStatus::Open && payment.gateway.is_gateway()
        };
        if self.record.payments.iter().any(may_bring_money) {
            return Ok(());
        }
        let expired = self.record.booking.stop_waiting_for_payment(self.now);
        self.add_event_if_any(expired)
    }

    fn settle(&mut self, index: usize, is_refunded: bool) -> Result<(), NoEffect> {
        if self.record.payments[index].outcome.is_some() {
            return Ok(());
        }
        let mut verdict = self
            .record
            .booking
            .judge(self.show, &self.record.payments[index]);
        if verdict == Verdict::Accepted {
            let rivals = self.own_rivals();
            if is_refunded || !self.may_buy(&rivals)? {
                verdict = Verdict::HoldLost;
                self.note_stopped_double_sales();
            } else {
                self.release_rivals(&rivals)?;
                self.effects
                    .room_finishes
                    .extend(self.record.booking.admission);
            }
        }
        let booking = &mut self.record.booking;
        let payment = &mut self.record.payments[index];
        let event = booking.settle(self.show, payment, verdict);
        payment.settle(verdict, self.now);
        if payment.gateway.is_gateway() && booking.is_hold() {
            // The seats were being kept for this money, so someone has to look when the fan's time
            // is up.
            payment.check_at = Some(booking.fans_deadline());
        }
        let is_owed = payment.owed > 0;
        self.add_event(event)?;
        if is_owed {
            self.update_refunds(index, |_, _| Ok(()))?;
        }
        Ok(())
    }

    fn note_stopped_double_sales(&mut self) {
        let booking = &self.record.booking;
        for item in booking.active_items() {
            let key = (self.show.key, item.seat);
            if self.seat(item.seat).is_open_to(booking.id) && self.batch.ticket(key).is_some() {
                self.effects.stopped_double_sales.push(key);
            }
        }
    }

    fn is_late(&self) -> bool {
        let booking = &self.record.booking;
        booking.phase == Phase::Expired && booking.origin != Origin::BoxOffice
    }

    /// A fan whose hold ran out while they paid may well have held the seats again. Those holds
    /// give way.
    fn own_rivals(&self) -> Vec<BookingId> {
        if !self.is_late() {
            return Vec::new();
        }
        let booking = &self.record.booking;
        let mut rivals: Vec<_> = (booking.active_items())
            .filter_map(|item| self.seat(item.seat).rival_of(booking.id))
            .collect();
        rivals.sort_unstable();
        rivals.dedup();
        rivals
    }

    fn release_rivals(&mut self, rivals: &[BookingId]) -> Result<(), NoEffect> {
        for &id in rivals {
            let record = self.batch.record(id).ok_or(NoEffect::Busy)?;
            let mut rival = Edit::open(self.batch, record, Role::System);
            rival.release()?;
            self.effects.append(rival.close().1);
        }
        Ok(())
    }

    fn may_buy(&self, rivals: &[BookingId]) -> Result<bool, NoEffect> {
        if self.is_show_cancelled() || !self.can_have_seats(rivals) || self.is_over_cap(rivals) {
            return Ok(false);
        }
        if !self.is_late() {
            return Ok(true);
        }
        Ok(!self.show.is_over(self.now) && !self.has_spent_its_code(rivals)?)
    }

    fn can_have_seats(&self, rivals: &[BookingId]) -> bool {
        let booking = &self.record.booking;
        booking.active_items().all(|item| {
            let row = self.seat(item.seat);
            let is_open = row.is_open_to(booking.id) || rivals.contains(&row.owner);
            is_open && self.batch.ticket((self.show.key, item.seat)).is_none()
        })
    }

    /// Redis keeps the cap for holds, but can lose it, and never saw a late payment coming.
    fn is_over_cap(&self, rivals: &[BookingId]) -> bool {
        let booking = &self.record.booking;
        if booking.origin == Origin::BoxOffice {
            return false;
        }
        let mut seats = booking.active_items().count();
        for (id, other) in self.batch.other_holdings(booking.id, self.show.key) {
            // A live hold was within the cap when made, and must not lose to one that may never
            // be paid.
            if other.is_sold || (self.is_late() && !rivals.contains(&id)) {
                seats += other.seats;
            }
        }
        seats > (booking.user_cap as usize).max(self.show.terms.max_seats_per_user as usize)
    }
}

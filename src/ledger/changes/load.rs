//! Loading what a batch's commands need, after its locks are taken.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::lock::lock;
use crate::domain::change::{Action, Command, Holding, PaymentKey, SeatKey, Snapshot, TicketRow};
use crate::domain::{
    Booking, BookingId, Id, Line, Moment, Origin, Payment, Refund, SeatNo, SeatRow, ShowKey,
};
use crate::ledger::payments::PaymentRow;
use crate::ledger::refunds::RefundRow;
use crate::ledger::seats::StoredSeat;
use crate::ledger::{Db, Result, promos};

/// The keys of the rows to read.
#[derive(Default)]
pub(super) struct Wanted {
    shows: BTreeSet<ShowKey>,
    seats: BTreeSet<SeatKey>,
    tickets: BTreeSet<SeatKey>,
    payments_of: BTreeSet<BookingId>,
    /// The other bookings that the user of each has of that show.
    pub holdings_beside: BTreeSet<(BookingId, ShowKey)>,
    references: Vec<Line>,
    request_keys: Vec<BookingId>,
}

#[derive(sqlx::FromRow)]
struct Loaded {
    now: Moment,
    cancelled_shows: Vec<ShowKey>,
    seats: Vec<Option<StoredSeat>>,
    tickets: Vec<Option<(BookingId, i32, Option<Moment>)>>,
    payments: Vec<PaymentRow>,
    refunds: Vec<RefundRow>,
    holdings: Vec<(BookingId, ShowKey, i32, bool)>,
    used_references: Vec<Line>,
    used_request_keys: Vec<BookingId>,
}

/// `OFFSET 0` keeps the planner to one short index range for each key.
const LOAD: &str = concat!(
    "WITH paid AS (
        SELECT p.* FROM unnest($6) its_booking,
            LATERAL (SELECT ",
    payment_columns!(),
    " FROM payment
                     WHERE booking_id = its_booking OFFSET 0) p
    )
    SELECT ",
    now!(),
    " AS now,
        ARRAY(SELECT key FROM show WHERE key = ANY ($1) AND cancelled) AS cancelled_shows,
        ARRAY(SELECT (SELECT found FROM (
                  SELECT ",
    seat_columns!(),
    " FROM show_seat
                  WHERE show_key = its_show AND seat = its_seat) found)
              FROM unnest($2, $3) AS wanted (its_show, its_seat)) AS seats,
        ARRAY(SELECT (SELECT (booking_id, issue, checked_in_at) FROM ticket_seat
                      WHERE show_key = its_show AND seat = its_seat)
              FROM unnest($4, $5) AS wanted (its_show, its_seat)) AS tickets,
        ARRAY(SELECT (",
    payment_columns!(),
    ") FROM paid ORDER BY created_at, id) AS payments,
        ARRAY(SELECT (",
    refund_columns!(),
    ") FROM paid p,
                  LATERAL (SELECT * FROM refund WHERE payment_id = p.id OFFSET 0) r
              ORDER BY r.created_at, r.id) AS refunds,
        ARRAY(SELECT (id, show_key, cardinality(seats), status = 'CONFIRMED')
              FROM unnest($7, $8, $9, $10) AS wanted (own_id, its_show, first_id, last_id),
                  LATERAL (SELECT id, show_key, seats, status, expires_at FROM booking
                           WHERE id BETWEEN first_id AND last_id OFFSET 0) users
              WHERE show_key = its_show AND id <> own_id AND (status = 'CONFIRMED'
                  OR (status = 'PENDING_PAYMENT' AND expires_at > statement_timestamp()))
        ) AS holdings,
        ARRAY(SELECT reference FROM payment WHERE reference = ANY ($11) AND gateway = 'external')
            AS used_references,
        ARRAY(SELECT request_key FROM payment WHERE request_key = ANY ($12)) AS used_request_keys"
);

/// A sale trusts its seats' rows, and leaves it to the key of `ticket_seat` to fail if they are
/// wrong. `distrust_seats` reads the tickets too, so that such a sale is refused.
pub async fn load(
    db: &mut Db,
    snapshot: &mut Snapshot,
    commands: &[&Command],
    distrust_seats: bool,
) -> Result<()> {
    let mut wanted = Wanted::default();
    for command in commands {
        if let Some(record) = snapshot.records.get(&command.booking) {
            wanted.add(&command.action, &record.booking, distrust_seats);
        }
    }
    snapshot.now = wanted.read_into(db, snapshot).await?;
    load_rivals(db, snapshot, commands).await?;
    load_promos(db, snapshot, commands).await
}

impl Wanted {
    fn add(&mut self, action: &Action, booking: &Booking, distrust_seats: bool) {
        let show = booking.show_key;
        let needs = action.needs(booking);
        let own_seats = booking.active_items().map(|item| (show, item.seat));
        if needs.seats {
            self.shows.insert(show);
            self.seats.extend(own_seats.clone());
        }
        if needs.tickets || (needs.may_sell && distrust_seats) {
            self.tickets.extend(own_seats);
        }
        if needs.payments {
            self.payments_of.insert(booking.id);
        }
        if needs.may_sell && booking.origin != Origin::BoxOffice {
            self.holdings_beside.insert((booking.id, show));
        }
        match action {
            Action::Swap { seats, .. } => self.seats.extend(seats.iter().map(|&seat| (show, seat))),
            Action::Confirm { reference, .. } => self.references.push(reference.clone()),
            Action::StartPayment(order) => {
                self.request_keys
                    .push(BookingId::new(&booking.user_id, &order.idempotency_key));
            }
            _ => {}
        }
    }

    /// Returns the time by Postgres's clock.
    pub(super) async fn read_into(self, db: &mut Db, snapshot: &mut Snapshot) -> Result<Moment> {
        let loaded = self.read(db).await?;
        snapshot.cancelled_shows.extend(loaded.cancelled_shows);
        for (key, stored) in self.seats.into_iter().zip(loaded.seats) {
            let row = stored.map_or(SeatRow::never_claimed(key.1), Into::into);
            snapshot.seats.insert(key, row);
        }
        for (key, stored) in self.tickets.into_iter().zip(loaded.tickets) {
            if let Some((booking, issue, checked_in_at)) = stored {
                snapshot.tickets.insert(
                    key,
                    TicketRow {
                        booking,
                        issue: issue as u16,
                        checked_in_at,
                    },
                );
            }
        }
        for payment in loaded.payments.into_iter().map(Payment::from) {
            snapshot
                .record_mut(payment.booking_id)
                .payments
                .push(payment);
        }
        for refund in loaded.refunds.into_iter().map(Refund::from) {
            snapshot.record_mut(refund.booking_id).refunds.push(refund);
        }
        for (id, show, seats, is_sold) in loaded.holdings {
            snapshot.holdings.insert(
                id,
                Holding {
                    show,
                    seats: seats as usize,
                    is_sold,
                },
            );
        }
        let references = loaded
            .used_references
            .into_iter()
            .map(PaymentKey::Reference);
        let request_keys = loaded
            .used_request_keys
            .into_iter()
            .map(PaymentKey::Request);
        snapshot.payment_keys.extend(references.chain(request_keys));
        Ok(loaded.now)
    }

    async fn read(&self, db: &mut Db) -> Result<Loaded> {
        let (seat_shows, seats): (Vec<ShowKey>, Vec<SeatNo>) = self.seats.iter().copied().unzip();
        let (ticket_shows, tickets): (Vec<ShowKey>, Vec<SeatNo>) =
            self.tickets.iter().copied().unzip();
        let (own_ids, own_shows): (Vec<BookingId>, Vec<ShowKey>) =
            self.holdings_beside.iter().copied().unzip();
        let (first_ids, last_ids): (Vec<_>, Vec<_>) = own_ids
            .iter()
            .map(|id| id.all_of_same_user().into_inner())
            .unzip();
        let query = sqlx::query_as(LOAD)
            .bind(Vec::from_iter(&self.shows))
            .bind(seat_shows)
            .bind(seats)
            .bind(ticket_shows)
            .bind(tickets)
            .bind(Vec::from_iter(&self.payments_of))
            .bind(own_ids)
            .bind(own_shows)
            .bind(first_ids)
            .bind(last_ids)
            .bind(&self.references)
            .bind(&self.request_keys);
        Ok(query.fetch_one(db).await?)
    }
}

/// The bookings that a command may sell although they have expired.
fn late_bookings<'a>(
    snapshot: &'a Snapshot,
    commands: &'a [&Command],
) -> impl Iterator<Item = &'a Booking> {
    commands.iter().filter_map(|command| {
        let booking = &snapshot.records.get(&command.booking)?.booking;
        let is_late = booking.is_unpaid_after_deadline(snapshot.now);
        (is_late && command.action.needs(booking).may_sell).then_some(booking)
    })
}

/// Locks and loads the holds that a late payment may have to release.
async fn load_rivals(db: &mut Db, snapshot: &mut Snapshot, commands: &[&Command]) -> Result<()> {
    let mut rivals = HashSet::default();
    for late in late_bookings(snapshot, commands) {
        let seats = late
            .active_items()
            .map(|item| snapshot.seats[&(late.show_key, item.seat)]);
        rivals.extend(seats.filter_map(|row| row.rival_of(late.id)));
    }
    if rivals.is_empty() {
        return Ok(());
    }
    let unlocked = rivals
        .iter()
        .copied()
        .filter(|id| !snapshot.records.contains_key(id));
    let unlocked: Vec<_> = unlocked.collect();
    lock(db, snapshot, &unlocked).await?;
    let mut wanted = Wanted::default();
    for rival in rivals.iter().filter_map(|id| snapshot.records.get(id)) {
        wanted.add(&Action::Release, &rival.booking, false);
    }
    wanted.read_into(db, snapshot).await.map(drop)
}

async fn load_promos(db: &mut Db, snapshot: &mut Snapshot, commands: &[&Command]) -> Result<()> {
    let mut wanted_by: Vec<(Id, BookingId)> = Vec::new();
    for command in commands {
        if let Action::ApplyPromo(code) = &command.action {
            wanted_by.push((code.clone(), command.booking));
        }
    }
    for late in late_bookings(snapshot, commands) {
        wanted_by.extend(
            late.promo
                .as_ref()
                .map(|promo| (promo.code.clone(), late.id)),
        );
    }
    if wanted_by.is_empty() {
        return Ok(());
    }
    let codes: BTreeSet<_> = wanted_by.iter().map(|(code, _)| code).collect();
    let mut existing = Vec::new();
    for (code, promo) in promos::try_lock(db, &Vec::from_iter(codes)).await? {
        match promo {
            Some(promo) => existing.push((code, promo)),
            None => drop(snapshot.promos.insert(code, None)),
        }
    }
    let in_batch: Vec<_> = snapshot.records.keys().copied().collect();
    for (code, uses) in promos::count_uses(db, existing, &wanted_by, &in_batch).await? {
        snapshot.promos.insert(code, Some(uses));
    }
    Ok(())
}

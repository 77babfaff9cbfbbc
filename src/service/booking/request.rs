//! What a hold asks for: seats by name, or the best that are left.

use compact_str::CompactString;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::domain::{
    BestAvailable, Contact, Id, Line, MAX_BOOKING_SEATS, Refusal, SeatNo, ShowWithLayout,
    fingerprint, within,
};

/// It has either `seats` or `count`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct HoldRequest {
    /// In any letter case.
    #[schema(value_type = Option<Vec<String>>, example = json!(["A11", "A12"]))]
    pub seats: Option<Vec<CompactString>>,
    /// The best seats that are free, this many.
    #[schema(minimum = 1, maximum = 1000)]
    pub count: Option<u32>,
    /// With `count`; by default true. If false, the party may be split into as few groups as can be.
    pub together: Option<bool>,
    /// With `count`.
    pub section: Option<Line>,
    /// With `count`.
    pub category: Option<Line>,
    /// With `count`: at least one seat is to be accessible. Otherwise none is.
    pub accessible: Option<bool>,
    /// From the show's waiting room, if it has one.
    pub admission_token: Option<String>,
    /// Where to tell the fan what becomes of the booking.
    pub contact: Option<Contact>,
    /// Refuse the hold, naming its amount, if it would cost more than this.
    pub max_amount: Option<i64>,
    /// For an admin: take the seats straight from this block.
    pub block_id: Option<Id>,
}

pub(super) struct Wanted {
    /// None yet, for a wish.
    pub seats: Vec<SeatNo>,
    pub wish: Option<BestAvailable>,
    pub fingerprint: i64,
}

impl HoldRequest {
    pub(super) fn wanted(&self, show: &ShowWithLayout) -> Result<Wanted, Refusal> {
        let Self {
            together,
            section,
            category,
            accessible,
            block_id,
            ..
        } = self;
        let describes_seats =
            together.is_some() || section.is_some() || category.is_some() || accessible.is_some();
        match (&self.seats, self.count) {
            (Some(seats), None) if !describes_seats => {
                let seats = show.choose(seats)?;
                Ok(Wanted {
                    fingerprint: fingerprint(&show.id, &seats, block_id.as_ref()),
                    seats,
                    wish: None,
                })
            }
            (None, Some(count)) if block_id.is_none() => {
                within("count", count, 1..=MAX_BOOKING_SEATS)?;
                let find_section = |name: &Line| {
                    show.layout.section(name).ok_or_else(|| {
                        Refusal::invalid(format!("section: this show has none called {name}"))
                    })
                };
                let wish = BestAvailable {
                    count,
                    together: together.unwrap_or(true),
                    section: section.as_ref().map(find_section).transpose()?,
                    category: category
                        .as_ref()
                        .map(|name| show.layout.find_category(name))
                        .transpose()?,
                    accessible: accessible.unwrap_or(false).into(),
                };
                // No seat's number is negative, so this is no list of seats.
                let parts = [
                    -(count as i32),
                    wish.together.into(),
                    wish.section.map_or(-1, |section| section as i32),
                    wish.category.map_or(-1, i32::from),
                    wish.accessible as i32,
                ];
                Ok(Wanted {
                    seats: vec![],
                    wish: Some(wish),
                    fingerprint: fingerprint(&show.id, &parts, None),
                })
            }
            _ => Err(Refusal::invalid(
                "send either `seats`, or `count` with any of `together`, `section`, `category` and `accessible`",
            )),
        }
    }
}

//! The rules of selling seats. Pure: no I/O, and no clock but the one passed in.

mod bill;
mod booking;
mod booking_id;
mod caller;
mod cancellation;
mod contact;
mod event;
mod free_seats;
mod layout;
mod money;
mod name;
mod payment;
mod plan;
mod preset;
mod pricing;
mod promo;
mod refund;
mod refusal;
mod room;
mod room_tokens;
mod seat;
mod seating;
mod seatmap;
mod show;
mod shuffle;
mod signer;
mod ticket;
mod time;
mod token;
mod venue;
mod waitlist;

pub use bill::{Bill, BilledCharge, Charge, Per, check_charges};
pub use booking::{Booking, Extras, Ruling, Status, fingerprint};
pub use booking_id::{BookingId, Reference, UserTag};
pub use caller::{Caller, Role};
pub use cancellation::{CancelOrder, Cancellation, CancellationPreset, Tier, Tiers};
pub use contact::{Contact, Email, Phone};
pub use event::{Event, HistoryEntry, PublishedEvent};
pub use free_seats::{Accessible, BestAvailable, FreeSeats};
pub use layout::{Layout, MAX_LAYOUT_SEATS, Row, Seat, Section};
pub use money::{Currency, Decimal, MAX_PRICE, MAX_TOTAL, Money, multiply, share_out};
pub use name::{Id, Line, Text, UserId};
pub use payment::{Payment, PaymentStatus, Provider, Verdict};
pub use plan::{Plan, RowPlan, RowSeats, SeatDetails, SeatPlan, SectionPlan};
pub use preset::Preset;
pub use pricing::{DemandRule, OwnPricing, PriceList, Pricing, PricingPreset, TimeRule};
pub use promo::{AppliedPromo, Discount, Promo, promo_code};
pub use refund::{GatewayRefund, Refund, RefundStatus, absorb_refund, balance_refunds};
pub use refusal::Refusal;
pub use room::{Cohort, Door, Room, RoomKey, RoomSales, RoomTerms, Standing};
pub use room_tokens::{Admission, AdmissionToken, QueueNumber, RoomTokens};
pub use seat::{PAGE_SEATS, SeatNo, SeatRow, SeatState};
pub use seatmap::{Availability, Bitmaps, Counts, Mark};
pub use show::{
    LayoutKey, MAX_BOOKING_SEATS, Show, ShowKey, ShowStatus, ShowTerms, ShowWithLayout, Venue,
    within,
};
pub use signer::Signer;
pub use ticket::{DecodedTicket, Ticket, TicketCodes, TicketFault, TicketId};
pub use time::{Moment, ShowTime};
pub use token::FanTokens;
pub use venue::{Movie, Published, Screen, ScreenSummary, Theatre};
pub use waitlist::{WaitlistEntry, WaitlistState};

//! The rules of selling seats. Pure: no I/O, and no clock but the one passed in.

mod booking;
mod booking_id;
mod caller;
mod event;
mod layout;
mod money;
mod name;
mod payment;
mod plan;
mod refusal;
mod seat;
mod seatmap;
mod show;
mod time;
mod token;
mod venue;

pub use booking::*;
pub use booking_id::*;
pub use caller::*;
pub use event::*;
pub use layout::*;
pub use money::*;
pub use name::*;
pub use payment::*;
pub use plan::*;
pub use refusal::*;
pub use seat::*;
pub use seatmap::*;
pub use show::*;
pub use time::*;
pub use token::*;
pub use venue::*;

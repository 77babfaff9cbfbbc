//! Seating plans that venues already have. Each reader lists the seats that it finds, and [`arrange`] makes
//! a layout of them.

mod arrange;
mod pretix;
mod sheet;

use unicode_normalization::UnicodeNormalization;

use crate::domain::{Layout, Plan, Refusal};

pub struct Imported {
    pub plan: Plan,
    pub layout: Layout,
    /// What was left out, or assumed.
    pub notes: Vec<String>,
}

struct FoundSeat {
    /// Where the file has it, for messages.
    source: String,
    section: String,
    row: String,
    number: String,
    category: String,
    accessible: bool,
    position: Option<[f32; 2]>,
}

/// A pretix seating plan if it is JSON, and otherwise a spreadsheet's CSV.
pub fn import(file: &[u8]) -> Result<Imported, Refusal> {
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(file);
    if is_garbled || text.contains('\0') {
        return Err(Refusal::invalid(
            "the file is not UTF-8 text; in a spreadsheet, save it as \"CSV UTF-8\"",
        ));
    }
    let read = if text.trim_start().starts_with('{') {
        pretix::read
    } else {
        sheet::read
    };
    let mut notes = Vec::new();
    let plan = read(&text, &mut notes)
        .and_then(arrange::arrange)
        .map_err(Refusal::Invalid)?;
    let layout = Layout::new(&plan).map_err(|refusal| {
        Refusal::invalid(
            [vec![refusal.to_string()], notes.clone()]
                .concat()
                .join("\n"),
        )
    })?;
    Ok(Imported {
        plan,
        layout,
        notes,
    })
}

/// Without stray spaces or line breaks, and with one spelling for each accent and width.
fn tidy(text: &str) -> String {
    text.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .nfkc()
        .collect()
}

//! From a list of seats to a plan: rows in order, aisles where there are gaps, and ids that do not collide.

use foldhash::{HashMap, HashSet};

use super::FoundSeat;
use crate::domain::{Line, Plan, RowPlan, RowSeats, SeatDetails, SeatPlan, SectionPlan};

/// Of the usual distance between neighbours, beyond which there is an aisle between them.
const AISLE_FROM: f32 = 1.45;
const WIDEST_AISLE: f32 = 4.0;

/// In the order in which each name first comes, whatever its letter case.
fn grouped(seats: Vec<FoundSeat>, name: fn(&FoundSeat) -> &String) -> Vec<Vec<FoundSeat>> {
    let mut places = HashMap::default();
    let mut groups = Vec::<Vec<_>>::new();
    for seat in seats {
        let place = *places
            .entry(name(&seat).to_lowercase())
            .or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(seat);
    }
    groups
}

pub(super) fn arrange(mut seats: Vec<FoundSeat>) -> Result<Plan, String> {
    refuse_duplicates(&seats)?;
    let mut spellings = HashMap::default();
    for seat in &mut seats {
        seat.category = spellings
            .entry(seat.category.to_lowercase())
            .or_insert_with(|| seat.category.clone())
            .clone();
    }
    let mut sections: Vec<_> = grouped(seats, |seat| &seat.section)
        .into_iter()
        .map(|section| grouped(section, |seat| &seat.row))
        .collect();
    // Sorted as text, row 10 comes before row 2.
    for rows in sections.iter_mut().filter(|rows| {
        rows.is_sorted_by_key(|row| &row[0].row)
            && rows.iter().all(|row| row[0].row.parse::<u32>().is_ok())
    }) {
        rows.sort_by_key(|row| digits(&row[0].row));
    }
    sections.iter_mut().flatten().for_each(put_in_order);
    let usual_gap = median(sections.iter().flatten().flat_map(|row| gaps(row)));
    let mut plan = Plan { sections: vec![] };
    let mut ids = HashSet::default();
    for rows in &sections {
        let first = &rows[0][0];
        let rows = rows
            .iter()
            .map(|row| row_plan(row, usual_gap))
            .collect::<Result<Vec<_>, _>>()?;
        let short: String = first
            .section
            .chars()
            .filter(|letter| letter.is_alphanumeric())
            .take(20)
            .collect();
        // A section gets a prefix only if its ids need one.
        let prefixes = [
            String::new(),
            format!("{short}-"),
            format!("{short}{}-", plan.sections.len() + 1),
        ];
        let prefix = prefixes
            .into_iter()
            .find(|prefix| ids_of(prefix, &rows).all(|id| !ids.contains(&id)))
            .unwrap_or_default();
        ids.extend(ids_of(&prefix, &rows));
        plan.sections.push(SectionPlan {
            name: line(first, "section", &first.section)?,
            prefix,
            rank: None,
            rows,
        });
    }
    Ok(plan)
}

fn refuse_duplicates(seats: &[FoundSeat]) -> Result<(), String> {
    let mut seen = HashMap::default();
    for FoundSeat {
        source,
        section,
        row,
        number,
        ..
    } in seats
    {
        if let Some(first) = seen.insert(
            [section, row, number].map(|name| name.to_lowercase()),
            source,
        ) {
            return Err(format!(
                "{source}: section {section:?}, row {row:?}, seat {number:?} is a duplicate of {first}; remove one, renumber it, or give it another section"
            ));
        }
    }
    Ok(())
}

fn line(seat: &FoundSeat, field: &str, text: &str) -> Result<Line, String> {
    text.parse()
        .map_err(|problem| format!("{}: the {field} {problem}", seat.source))
}

fn ids_of<'a>(prefix: &'a str, rows: &'a [RowPlan]) -> impl Iterator<Item = String> {
    rows.iter().flat_map(move |row| {
        let seats = (0..row.seats.width()).filter_map(|column| row.seats.at(column));
        seats.map(move |seat| format!("{prefix}{}{}", row.label, seat.number).to_lowercase())
    })
}

/// The last number in a name such as `12a` or `A12`.
fn digits(name: &str) -> Option<u32> {
    name.rsplit(|letter: char| !letter.is_ascii_digit())
        .find(|part| !part.is_empty())?
        .parse()
        .ok()
}

/// By position or, without one, by number. 0 where neither tells.
fn gap(left: &FoundSeat, right: &FoundSeat) -> f32 {
    match (
        left.position.zip(right.position),
        digits(&left.number),
        digits(&right.number),
    ) {
        (Some(([x, y], [other_x, other_y])), ..) => (x - other_x).hypot(y - other_y),
        (None, Some(left), Some(right)) => left.abs_diff(right) as f32,
        _ => 0.0,
    }
}

fn gaps(row: &[FoundSeat]) -> impl Iterator<Item = f32> {
    row.windows(2).map(|pair| gap(&pair[0], &pair[1]))
}

fn median(gaps: impl Iterator<Item = f32>) -> Option<f32> {
    let mut gaps: Vec<_> = gaps.filter(|&gap| gap > 0.0).collect();
    gaps.sort_by(f32::total_cmp);
    gaps.get(gaps.len().checked_sub(1)? / 2).copied()
}

/// The file's order stands, as round a table or for 5, 3, 1, 2, 4, unless it jumps about.
fn put_in_order(row: &mut Vec<FoundSeat>) {
    let along = |seat: &FoundSeat, axis: usize| {
        seat.position
            .map(|at| at[axis])
            .or_else(|| Some(digits(&seat.number)? as f32))
    };
    let length = |order: &[usize]| {
        order
            .windows(2)
            .map(|pair| gap(&row[pair[0]], &row[pair[1]]))
            .sum::<f32>()
    };
    let mut order: Vec<_> = (0..row.len()).collect();
    let is_steady = has_odd_and_even_sides(row);
    for axis in (0..2).filter(|_| !is_steady) {
        let Some(places) = row
            .iter()
            .map(|seat| along(seat, axis))
            .collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let mut sorted = order.clone();
        sorted.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
        if length(&sorted) < 0.99 * length(&order) {
            order = sorted;
        }
    }
    let mut seats: Vec<_> = row.drain(..).map(Some).collect();
    row.extend(order.into_iter().filter_map(|index| seats[index].take()));
}

/// For seats with no positions, as in 5, 3, 1, 2, 4.
fn has_odd_and_even_sides(row: &[FoundSeat]) -> bool {
    let numbers: Vec<u32> = row
        .iter()
        .filter(|seat| seat.position.is_none())
        .filter_map(|seat| digits(&seat.number))
        .collect();
    let sides: Vec<_> = numbers.chunk_by(|a, b| a % 2 == b % 2).collect();
    sides.len() == 2
        && sides
            .iter()
            .all(|side| side.is_sorted() || side.iter().rev().is_sorted())
}

fn row_plan(row: &[FoundSeat], usual_gap: Option<f32>) -> Result<RowPlan, String> {
    // A short row has too few gaps to tell which is usual.
    let pitch = match row.len() {
        5.. => median(gaps(row)),
        4 if has_odd_and_even_sides(row) => Some(2.0),
        _ => usual_gap,
    };
    let pitch = pitch.unwrap_or(f32::INFINITY);
    let name = &row[0].row;
    let category = &row[0].category;
    // Some plans repeat the row in each seat's number.
    let starts = [
        Some(format!("{name}-")),
        name.ends_with(char::is_alphabetic).then(|| name.clone()),
    ];
    let is_repeated = |start: &String| {
        row.iter().all(|seat| {
            seat.number
                .strip_prefix(start)
                .is_some_and(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()))
        })
    };
    let repeated = starts.into_iter().flatten().find(is_repeated);
    let mut places = Vec::new();
    for (seat, gap) in row.iter().zip([0.0].into_iter().chain(gaps(row))) {
        if gap > AISLE_FROM * pitch {
            places.resize(
                places.len() + (gap / pitch - 1.0).round().clamp(1.0, WIDEST_AISLE) as usize,
                None,
            );
        }
        let details = SeatDetails {
            number: seat.number[repeated.as_ref().map_or(0, String::len)..].into(),
            category: (seat.category != *category)
                .then(|| line(seat, "category", &seat.category))
                .transpose()?,
            accessible: seat.accessible,
            x: seat.position.map(|[x, _]| x),
            y: seat.position.map(|[_, y]| y),
        };
        let is_plain = details.category.is_none() && !details.accessible && details.x.is_none();
        places.push(Some(if is_plain {
            SeatPlan::Number(details.number)
        } else {
            SeatPlan::Detailed(details)
        }));
    }
    // Row 1 seat 11 is not row 11 seat 1, nor row A seat AB row AA seat B.
    let runs_together = name.ends_with(|letter: char| letter.is_numeric())
        || (!name.is_empty()
            && repeated.is_none()
            && row
                .iter()
                .any(|seat| seat.number.starts_with(char::is_alphabetic)));
    let label = if runs_together && !name.ends_with('-') {
        format!("{name}-")
    } else {
        name.clone()
    };
    Ok(RowPlan {
        label,
        category: Some(line(&row[0], "category", category)?),
        rank: None,
        seats: RowSeats::Listed(places),
    })
}

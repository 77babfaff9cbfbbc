//! A spreadsheet's CSV, with a seat on each line.

use csv::{ReaderBuilder, StringRecord};

use super::{FoundSeat, tidy};

/// The header is looked for this far down, below any title.
const HEADER_WITHIN: usize = 50;

/// Each column's names, without case, spaces or signs. The first four columns are needed.
const COLUMNS: [&[&str]; 7] = [
    &["section", "sectionname", "zone", "block"],
    &["row", "rowlabel", "rowname", "rownumber", "rowno"],
    &["number", "seat", "seatnumber", "seatno", "no"],
    &["category", "seatcategory", "pricecategory"],
    &[
        "accessible",
        "wheelchair",
        "wheelchairaccessible",
        "accessibleyn",
    ],
    &["x"],
    &["y"],
];

/// Each record with the line that it begins on.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut line = 1;
    let mut counted = 0;
    reader.into_records().flatten().map(move |record| {
        // The reader's own count is of where the last record ended, before any empty lines.
        let start = text.len()
            - text[record.position().map_or(0, |at| at.byte() as usize)..]
                .trim_start_matches(['\r', '\n'])
                .len();
        let passed = &text[std::mem::replace(&mut counted, start)..start];
        line += passed
            .matches('\n')
            .count()
            .max(passed.matches('\r').count());
        (line, record)
    })
}

fn column_named(cell: &str) -> Option<usize> {
    let name: String = cell
        .to_lowercase()
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .collect();
    COLUMNS.iter().position(|names| names.contains(&&*name))
}

pub(super) fn read(text: &str, notes: &mut Vec<String>) -> Result<Vec<FoundSeat>, String> {
    let candidates = b",;\t|".iter().flat_map(|&delimiter| {
        records(text, delimiter)
            .take(HEADER_WITHIN)
            .map(move |(line, record)| (delimiter, line, record))
    });
    let known = |record: &StringRecord| record.iter().filter_map(column_named).count();
    let header = candidates
        .min_by_key(|(_, line, record)| (std::cmp::Reverse(known(record)), *line))
        .filter(|(.., record)| known(record) >= 2);
    let (delimiter, header_line, header) = header
        .ok_or("line 1: there is no header with the columns section, row, number and category")?;
    let places = places_of_columns(&header, notes)
        .map_err(|problem| format!("line {header_line}: {problem}"))?;
    let mut seats = Vec::new();
    for (line, record) in
        records(text, delimiter).filter(|(line, record)| *line > header_line && *record != header)
    {
        let cells = places.map(|place| {
            place
                .and_then(|place| record.get(place))
                .map(tidy)
                .unwrap_or_default()
        });
        if record
            .iter()
            .skip(header.len())
            .any(|cell| !cell.trim().is_empty())
        {
            return Err(format!(
                "line {line}: it has more cells than the header; put quotes round a name with a {:?} in it",
                delimiter as char
            ));
        } else if !cells[1].is_empty() || !cells[2].is_empty() {
            seats.push(seat(line, cells).map_err(|problem| format!("line {line}: {problem}"))?);
        } else if let Some(what) = record.iter().map(tidy).find(|cell| !cell.is_empty()) {
            notes.push(format!("left out: {what:?} on line {line}, which has no row or number; hotseat sells only numbered seats"));
        }
    }
    Ok(seats)
}

fn places_of_columns(
    header: &StringRecord,
    notes: &mut Vec<String>,
) -> Result<[Option<usize>; 7], String> {
    let mut places = [None; 7];
    for (place, cell) in header
        .iter()
        .enumerate()
        .filter(|(_, cell)| !cell.trim().is_empty())
    {
        match column_named(cell).map(|column| places[column].replace(place)) {
            Some(Some(other)) => {
                return Err(format!(
                    "the columns {:?} and {cell:?} mean the same; rename one",
                    &header[other]
                ));
            }
            Some(None) => {}
            None => notes.push(format!("left out: the column {:?}", tidy(cell))),
        }
    }
    match places[..4].iter().position(Option::is_none) {
        Some(missing) => Err(format!(
            "the header has no column called {}",
            COLUMNS[missing][0]
        )),
        None => Ok(places),
    }
}

fn seat(
    line: usize,
    [section, row, number, category, accessible, x, y]: [String; 7],
) -> Result<FoundSeat, String> {
    if let Some((name, _)) = [
        ("section", &section),
        ("number", &number),
        ("category", &category),
    ]
    .iter()
    .find(|(_, cell)| cell.is_empty())
    {
        return Err(format!("the {name} is empty; every line needs its own"));
    }
    if let Some(error) = [&section, &row, &number, &category]
        .iter()
        .find(|cell| cell.starts_with('#') && (cell.ends_with(['!', '?']) || **cell == "#N/A"))
    {
        return Err(format!("a cell has the spreadsheet's error {error}"));
    }
    let accessible = match &*accessible.to_lowercase() {
        "yes" | "y" | "true" | "1" | "1.0" | "x" | "✓" | "accessible" | "wheelchair" => true,
        "" | "no" | "n" | "false" | "0" | "0.0" | "-" => false,
        _ => return Err(format!("accessible is {accessible:?}; write yes or no")),
    };
    let coordinate = |cell: &String| {
        cell.replace(',', ".")
            .replace('−', "-")
            .parse::<f32>()
            .ok()
            .filter(|number| number.is_finite())
    };
    let position = match (coordinate(&x), coordinate(&y)) {
        (Some(x), Some(y)) => Some([x, y]),
        _ if x.is_empty() && y.is_empty() => None,
        _ => return Err(format!("x and y must both be numbers, not {x:?} and {y:?}")),
    };
    Ok(FoundSeat {
        source: format!("line {line}"),
        section,
        row: whole(row),
        number: whole(number),
        category,
        accessible,
        position,
    })
}

/// A spreadsheet may write 12 as 12.00, or 1.2E+01.
fn whole(cell: String) -> String {
    let is_formatted = cell.contains("E+")
        || [".0", ",0", ".00", ",00"]
            .iter()
            .any(|zeros| cell.ends_with(zeros));
    match cell.replace(',', ".").parse::<f64>() {
        Ok(number) if is_formatted && number.fract() == 0.0 => number.to_string(),
        _ => cell,
    }
}

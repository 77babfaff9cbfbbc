//! A booking's tickets as a PDF, a page each, in the shape of a phone's screen.

use krilla::Document;
use krilla::color::luma;
use krilla::geom::{PathBuilder, Rect};
use krilla::metadata::Metadata;
use krilla::page::PageSettings;
use krilla::paint::Fill;
use krilla::surface::Surface;

use super::typeset::Paragraph;
use super::{ShowNames, qr};
use crate::domain::{ShowWithLayout, Ticket};

const PAGE: [f32; 2] = [300.0, 520.0];
const MARGIN: f32 = 24.0;
const WIDTH: f32 = PAGE[0] - 2.0 * MARGIN;
const QR_SIDE: f32 = 165.0;
const QR_TOP: f32 = 296.0;
const BLACK: u8 = 0;
const GREY: u8 = 96;

pub fn render(
    operator: &str,
    names: &ShowNames,
    show: &ShowWithLayout,
    tickets: &[Ticket],
) -> Vec<u8> {
    let mut document = Document::new();
    document.set_metadata(
        Metadata::new()
            .title(names.title.to_string())
            .creator("hotseat".into()),
    );
    let heading = [
        (operator, GREY, 9.0, 14.0),
        (&names.title, BLACK, 20.0, 84.0),
        (&show.spell_time(show.starts_at), BLACK, 13.0, 20.0),
        (
            &format!("{} · {}", names.theatre, names.screen),
            BLACK,
            11.0,
            31.0,
        ),
        (
            &format!("{:.160}", names.address.as_deref().unwrap_or_default()),
            GREY,
            9.0,
            26.0,
        ),
    ]
    .map(|(text, shade, size, height)| (Paragraph::new(text), shade, size, height));
    for (index, ticket) in tickets.iter().enumerate() {
        let mut page = document
            .start_page_with(PageSettings::from_wh(PAGE[0], PAGE[1]).expect("it has an area"));
        let mut surface = page.surface();
        let mut top = MARGIN - 4.0;
        for (paragraph, shade, size, height) in &heading {
            ink(&mut surface, *shade);
            top = paragraph.draw(&mut surface, [MARGIN, top, WIDTH, *height], *size) + 3.0;
        }
        let seat = show.layout.seat(ticket.id.seat);
        let layout = &show.layout;
        let section = &layout.sections[layout.rows[seat.row as usize].section].name;
        let lines = [
            (format!("Seat {}", seat.id), BLACK, 26.0, 220.0),
            (
                format!("{section} · {}", layout.category_of(ticket.id.seat)),
                GREY,
                11.0,
                256.0,
            ),
            (
                format!(
                    "Booking {} · ticket {} of {}",
                    ticket.id.booking.reference(),
                    index + 1,
                    tickets.len()
                ),
                GREY,
                9.0,
                484.0,
            ),
        ];
        for (text, shade, size, top) in lines {
            ink(&mut surface, shade);
            Paragraph::new(&text).draw(&mut surface, [MARGIN, top, WIDTH, 1.4 * size], size);
        }
        ink(&mut surface, 200);
        fill(&mut surface, [[MARGIN, 214.0, WIDTH, 0.75]]);
        draw_code(&mut surface, &ticket.code);
    }
    document
        .finish()
        .expect("the fonts are sound, and the document claims no standard")
}

fn draw_code(surface: &mut Surface, code: &str) {
    let qr = qr::of(code);
    let modules = qr.width();
    let side = QR_SIDE / qr.width() as f32;
    let dark = qr
        .into_colors()
        .into_iter()
        .enumerate()
        .filter(|(_, colour)| *colour == qrcode::Color::Dark);
    let square = |index: usize| {
        [
            (PAGE[0] - QR_SIDE) / 2.0 + (index % modules) as f32 * side,
            QR_TOP + (index / modules) as f32 * side,
            side,
            side,
        ]
    };
    // Viewers with a dark theme leave a page that has no ground of its own dark.
    ink(surface, 255);
    fill(
        surface,
        [[
            (PAGE[0] - QR_SIDE) / 2.0 - 4.0 * side,
            QR_TOP - 4.0 * side,
            QR_SIDE + 8.0 * side,
            QR_SIDE + 8.0 * side,
        ]],
    );
    ink(surface, BLACK);
    fill(surface, dark.map(|(index, _)| square(index)));
}

fn ink(surface: &mut Surface, shade: u8) {
    surface.set_fill(Some(Fill {
        paint: luma::Color::new(shade).into(),
        ..Fill::default()
    }));
}

/// As one path, so that no seam shows between neighbours.
fn fill(surface: &mut Surface, boxes: impl IntoIterator<Item = [f32; 4]>) {
    let mut path = PathBuilder::new();
    boxes
        .into_iter()
        .filter_map(|[x, y, width, height]| Rect::from_xywh(x, y, width, height))
        .for_each(|rect| path.push_rect(rect));
    path.finish().inspect(|path| surface.draw_path(path));
}

//! A ticket's code as a QR code.

use qrcode::render::svg;
use qrcode::{EcLevel, QrCode};

pub(super) fn of(code: &str) -> QrCode {
    QrCode::with_error_correction_level(code, EcLevel::Q).expect("a ticket's code is short")
}

pub fn svg(code: &str) -> String {
    of(code)
        .render::<svg::Color>()
        .module_dimensions(8, 8)
        .build()
}

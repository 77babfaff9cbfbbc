//! Theatres and movies.

use std::num::NonZeroU16;

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::Storable;
use crate::domain::{Line, Movie, Text, Theatre};

#[derive(Serialize, Deserialize)]
pub struct TheatreForm {
    name: Line,
    city: Line,
    timezone: Tz,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<Text>,
}

impl Storable for Theatre {
    type Form = TheatreForm;

    fn to_stored(&self) -> Self::Form {
        TheatreForm {
            name: self.name.clone(),
            city: self.city.clone(),
            timezone: self.timezone,
            address: self.address.clone(),
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        Self {
            name: form.name,
            city: form.city,
            timezone: form.timezone,
            address: form.address,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct MovieForm {
    title: Line,
    duration_min: NonZeroU16,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    certificate: Option<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    genre: Option<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    synopsis: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    poster_url: Option<Text>,
}

impl Storable for Movie {
    type Form = MovieForm;

    fn to_stored(&self) -> Self::Form {
        MovieForm {
            title: self.title.clone(),
            duration_min: self.duration_min,
            language: self.language.clone(),
            certificate: self.certificate.clone(),
            genre: self.genre.clone(),
            synopsis: self.synopsis.clone(),
            poster_url: self.poster_url.clone(),
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        Self {
            title: form.title,
            duration_min: form.duration_min,
            language: form.language,
            certificate: form.certificate,
            genre: form.genre,
            synopsis: form.synopsis,
            poster_url: form.poster_url,
        }
    }
}

//! Judges what fans were told in a waiting room.

use std::collections::HashSet;

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
pub struct Told {
    pub state: String,
    pub place: Option<u32>,
    pub position: Option<u32>,
    pub poll_after_ms: u64,
    pub queue_token: Option<String>,
    pub admission_token: Option<String>,
}

/// Each story is what one queue token was told, in order.
pub fn moved_places(stories: &[Vec<Told>]) -> Vec<String> {
    let places = stories.iter().map(|story| {
        story
            .iter()
            .filter_map(|told| told.place)
            .collect::<HashSet<_>>()
    });
    places
        .filter(|places| places.len() > 1)
        .map(|places| format!("one fan had the places {places:?}"))
        .collect()
}

/// Holds only while Redis loses nothing.
pub fn shared_places(stories: &[Vec<Told>]) -> Vec<String> {
    let places = stories.iter().filter_map(|story| story.last()?.place);
    let mut seen = HashSet::new();
    places
        .filter(|&place| !seen.insert(place))
        .map(|place| format!("two fans had place {place}"))
        .collect()
}

pub fn setbacks(stories: &[Vec<Told>]) -> Vec<String> {
    let positions = stories.iter().map(|story| {
        story
            .iter()
            .filter_map(|told| told.position)
            .collect::<Vec<_>>()
    });
    positions
        .filter(|told| !told.iter().rev().is_sorted())
        .map(|told| format!("a fan went backwards: {told:?}"))
        .collect()
}

/// `admitted` is how many the room has let in.
pub fn early_entries(stories: &[Vec<Told>], admitted: u64) -> Vec<String> {
    let places = stories
        .iter()
        .flatten()
        .filter(|told| told.admission_token.is_some())
        .filter_map(|told| told.place);
    places
        .filter(|&place| u64::from(place) >= admitted)
        .map(|place| format!("place {place} got in, with the front at {admitted}"))
        .collect()
}

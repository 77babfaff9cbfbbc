//! `room_join.lua`.

use super::record::Key;
use super::script::ROOM_JOIN;
use super::{Live, Result};
use crate::domain::{QueueNumber, Room, UserTag};

/// Where Redis keeps who has which number in a room.
pub struct LiveRoom(Key);

impl LiveRoom {
    pub fn new(room: &Room) -> Self {
        Self(Key::new("room", &room.id, room.key.0))
    }
}

/// A request for a number. The script's header says what each part means.
#[derive(Clone, Copy)]
pub struct Number {
    pub user: UserTag,
    pub counted: u32,
    pub is_current: bool,
    pub given_up: Option<u32>,
}

impl Live {
    pub async fn join_room(&self, room: &LiveRoom, wanted: Number) -> Result<Option<u32>> {
        self.call(&ROOM_JOIN, &room.0, |command| {
            command
                .arg(&wanted.user)
                .arg(wanted.counted)
                .arg(wanted.is_current);
            match wanted.given_up {
                Some(number) => command.arg(number),
                None => command.arg(""),
            };
        })
        .await
    }

    /// Tells Redis again of a number that it may have lost.
    pub async fn restore_number(&self, room: &LiveRoom, queue_number: QueueNumber) -> Result<()> {
        self.send(
            redis::cmd("HSETNX")
                .arg(&room.0.name)
                .arg(&queue_number.user)
                .arg(queue_number.number)
                .take(),
        )
        .await
        .map(drop)
    }

    pub async fn forget_room(&self, room: &LiveRoom) -> Result<()> {
        self.send(redis::cmd("UNLINK").arg(&room.0.name).take())
            .await
            .map(drop)
    }
}

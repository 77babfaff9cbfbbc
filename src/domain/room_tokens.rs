//! A waiting room's two tokens. Each carries all that is needed to check it.

use data_encoding::BASE64URL_NOPAD;

use super::signer::part;
use super::{BookingId, Id, Moment, Refusal, RoomKey, Show, Signer, UserId, UserTag};

pub struct RoomTokens {
    queue: Signer,
    admission: Signer,
}

/// What a queue token says.
#[derive(Clone, Copy)]
pub struct QueueNumber {
    pub user: UserTag,
    /// In the order of joining, from 0.
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Admission {
    pub room: RoomKey,
    pub place: u32,
}

/// An admission token that is genuine, and may have run out.
pub struct AdmissionToken {
    pub admission: Admission,
    room_id: Id,
    until: Moment,
}

impl AdmissionToken {
    pub fn check_time(&self, now: Moment) -> Result<(), Refusal> {
        if now < self.until {
            Ok(())
        } else {
            Err(Refusal::AdmissionRequired(self.room_id.clone()))
        }
    }
}

/// Both kinds are eight bytes, a number, and when the token ends.
fn write(signer: &Signer, context: &[u8], (name, number, until): ([u8; 8], u32, Moment)) -> String {
    let body = [
        &name[..],
        &number.to_be_bytes(),
        &until.timestamp_millis().to_be_bytes(),
    ]
    .concat();
    BASE64URL_NOPAD.encode(&signer.sign(context, body))
}

fn read(signer: &Signer, context: &[u8], token: &[u8]) -> Option<([u8; 8], u32, Moment)> {
    let body: [u8; 20] = signer.verify(context, &BASE64URL_NOPAD.decode(token).ok()?)?;
    Some((
        part(&body, 0),
        u32::from_be_bytes(part(&body, 8)),
        Moment::from_timestamp_millis(i64::from_be_bytes(part(&body, 12)))?,
    ))
}

impl RoomTokens {
    pub fn new(keys: &[String]) -> Self {
        Self {
            queue: Signer::new("queue", keys),
            admission: Signer::new("admission", keys),
        }
    }

    pub fn queue_token(&self, room: RoomKey, queue_number: QueueNumber, until: Moment) -> String {
        write(
            &self.queue,
            &room.0.to_be_bytes(),
            (queue_number.user, queue_number.number, until),
        )
    }

    pub fn queue_number(
        &self,
        room: RoomKey,
        token: &[u8],
        now: Moment,
    ) -> Result<QueueNumber, Refusal> {
        let (user, number, until) =
            read(&self.queue, &room.0.to_be_bytes(), token).ok_or(Refusal::BadQueueToken)?;
        if now < until {
            Ok(QueueNumber { user, number })
        } else {
            Err(Refusal::TokenExpired)
        }
    }

    pub fn admission_token(
        &self,
        room_id: &Id,
        user: UserTag,
        admission: Admission,
        until: Moment,
    ) -> String {
        write(
            &self.admission,
            &[&user, room_id.as_bytes()].concat(),
            (admission.room.0.to_be_bytes(), admission.place, until),
        )
    }

    /// Refuses unless the show has no waiting room, or the user has been let in and still has time.
    pub fn require_admission(
        &self,
        show: &Show,
        user: &UserId,
        token: Option<&str>,
        now: Moment,
    ) -> Result<(), Refusal> {
        self.admission_to(show, user, token)?
            .map_or(Ok(()), |token| token.check_time(now))
    }

    /// `None` for a show that has no waiting room.
    pub fn admission_to(
        &self,
        show: &Show,
        user: &UserId,
        token: Option<&str>,
    ) -> Result<Option<AdmissionToken>, Refusal> {
        let Some(room_id) = &show.terms.waiting_room_id else {
            return Ok(None);
        };
        let context = [&BookingId::tag_of(user), room_id.as_bytes()].concat();
        let genuine = token.and_then(|token| read(&self.admission, &context, token.as_bytes()));
        let genuine = genuine.map(|(room, place, until)| {
            (
                Admission {
                    room: RoomKey(i64::from_be_bytes(room)),
                    place,
                },
                until,
            )
        });
        let (admission, until) = genuine
            .filter(|(admission, _)| Some(admission.room) == show.venue.room)
            .ok_or_else(|| Refusal::AdmissionRequired(room_id.clone()))?;
        Ok(Some(AdmissionToken {
            admission,
            room_id: room_id.clone(),
            until,
        }))
    }
}

//! The scripts, and how one is called.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use metrics::Histogram;
use redis::{Cmd, ErrorKind, FromRedisValue, ServerErrorKind};

use super::record::Key;
use super::{Error, Live, Result};

/// For this long after a call has timed out, the next ones on its key are refused at once.
const REST_AFTER_TIMEOUT: Duration = Duration::from_millis(900);

pub(super) struct Script {
    source: &'static str,
    sha: String,
    seconds: Histogram,
}

macro_rules! script {
    ($name:literal, $flags:literal $(, $include:literal)*) => {
        LazyLock::new(|| {
            let source = concat!(
                "#!lua flags=", $flags, "\n",

                $(include_str!(concat!("../../lua/include/", $include, ".lua")),)*
                include_str!(concat!("../../lua/", $name, ".lua")),
            );
            let seconds = metrics::histogram!("hotseat_script_seconds", "script" => $name);
            Script { source, sha: redis::Script::new(source).get_hash().into(), seconds }
        })
    };
}

// A Redis that is out of memory grants nothing, but goes on freeing seats and serving maps.
pub(super) static HOLD: LazyLock<Script> = script!("hold", "", "show", "page", "bitmaps");
pub(super) static APPLY: LazyLock<Script> = script!("apply", "allow-oom", "show", "page");
pub(super) static SEATMAP: LazyLock<Script> =
    script!("seatmap", "allow-oom", "show", "page", "bitmaps");
pub(super) static SYNC_BEGIN: LazyLock<Script> = script!("sync_begin", "allow-oom", "show", "page");
pub(super) static SYNC_FINISH: LazyLock<Script> = script!("sync_finish", "allow-oom", "show");
pub(super) static INSPECT: LazyLock<Script> = script!("inspect", "no-writes", "show");
pub(super) static ROOM_JOIN: LazyLock<Script> = script!("room_join", "");

impl Error {
    pub(super) fn is_missing_script(&self) -> bool {
        matches!(self, Self::Redis(error) if error.kind() == ErrorKind::Server(ServerErrorKind::NoScript))
    }
}

impl Live {
    /// Every script may be run twice with the same arguments, as a cluster's client will after a lost answer.
    pub(super) async fn call<T: FromRedisValue>(
        &self,
        script: &Script,
        key: &Key,
        add_arguments: impl Fn(&mut Cmd),
    ) -> Result<T> {
        let command = |verb, script: &str| {
            let mut command = Cmd::with_capacity(16, 256);
            add_arguments(command.arg(verb).arg(script).arg("1").arg(&key.name));
            command
        };
        let started = Instant::now();
        if key
            .timed_out_at
            .lock()
            .is_some_and(|at| started < at + REST_AFTER_TIMEOUT)
        {
            return Err(Error::Unresponsive);
        }
        let reply = match self.send(command("EVALSHA", &script.sha)).await {
            // EVAL is routed by its key and loads the script on that node.
            Err(error) if error.is_missing_script() => {
                self.send(command("EVAL", script.source)).await
            }
            reply => reply,
        };
        let took = started.elapsed();
        script.seconds.record(took);
        if reply.is_err() && took > REST_AFTER_TIMEOUT {
            *key.timed_out_at.lock() = Some(started + took);
        }
        Ok(T::from_redis_value(reply?)?)
    }
}

//! `sync_begin.lua` and `sync_finish.lua`.

use super::script::{SYNC_BEGIN, SYNC_FINISH};
use super::{Live, LiveShow, Result};
use crate::domain::Moment;

pub struct SyncRun {
    epoch: Vec<u8>,
    began_at_ms: i64,
    /// Each page's sum of versions when it began.
    pub page_versions: Vec<i64>,
}

impl Live {
    /// `None` if the show needs no sync from this caller.
    pub async fn begin_sync(&self, show: &LiveShow) -> Result<Option<SyncRun>> {
        let epoch: [u8; 8] = rand::random();
        let reply: Option<_> = self
            .call(&SYNC_BEGIN, &show.key, |command| {
                _ = command.arg(&epoch).arg(show.page_count)
            })
            .await?;
        Ok(reply.map(|(epoch, began_at_ms, page_versions)| SyncRun {
            epoch,
            began_at_ms,
            page_versions,
        }))
    }

    /// Returns whether the show is now fresh. It is not if Redis lost it meanwhile.
    pub async fn finish_sync(
        &self,
        show: &LiveShow,
        run: &SyncRun,
        postgres_clock: Moment,
    ) -> Result<bool> {
        self.call(&SYNC_FINISH, &show.key, |command| {
            command
                .arg(&run.epoch)
                .arg(run.began_at_ms)
                .arg(postgres_clock.timestamp_millis());
        })
        .await
    }

    pub async fn forget(&self, show: &LiveShow) -> Result<()> {
        self.send(redis::cmd("UNLINK").arg(&show.key.name).take())
            .await
            .map(drop)
    }
}

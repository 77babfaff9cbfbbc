//! Holding up the commits of changes, so that a test decides which of them meet.

use std::cell::Cell;

use futures_util::future::join_all;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Executor, PgConnection};

use super::{Answer, World, booking_id, eventually};

/// It sleeps because a writer gives up on a wait for a lock. It is deferred so that the change has
/// made all its writes, and needs nothing more from its instance.
const PAUSE_TRIGGER: &str = "
    CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        WHILE NOT pg_try_advisory_xact_lock_shared(hashtext('pause'), hashtext(NEW.booking_id::text)) LOOP
            PERFORM pg_sleep(0.02);
        END LOOP;
        RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER pause AFTER INSERT ON event INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION pause()";

impl World {
    /// Keeps a change to the booking inside its `COMMIT` until the connection is dropped.
    pub async fn pause_commit_of(&self, booking: &Value) -> PgConnection {
        if self.count("pg_trigger WHERE tgname = 'pause'").await == 0 {
            self.sql(PAUSE_TRIGGER).await;
        }
        let id = booking_id(booking);
        let lock = format!("SELECT pg_advisory_lock(hashtext('pause'), hashtext('{id}'))");
        let mut db = self.database().await;
        db.execute(AssertSqlSafe(lock)).await.unwrap();
        db
    }

    pub async fn until_commits_are_paused(&self, commits: i64) {
        let paused =
            "pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
        eventually(commits, async || self.count(paused).await).await;
    }

    /// Makes Postgres fail every change to the booking, until [`Self::stop_failing_changes`].
    pub async fn fail_changes_to(&self, booking: &Value) {
        let id = booking_id(booking);
        let trigger = format!(
            "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$
             BEGIN RAISE 'a planted fault'; END $$;
             CREATE TRIGGER fail BEFORE INSERT ON event
                 FOR EACH ROW WHEN (NEW.booking_id = '{id}') EXECUTE FUNCTION fail()"
        );
        self.sql(&trigger).await;
    }

    pub async fn stop_failing_changes(&self) {
        self.sql("DROP FUNCTION fail() CASCADE").await;
    }

    /// Two changes on the first instance, which one writer takes together and in this order.
    pub async fn in_one_batch(
        &self,
        first: impl Future<Output = Answer>,
        second: impl Future<Output = Answer>,
    ) -> [Answer; 2] {
        let second = async {
            self.until_changes_are_queued(1).await;
            second.await
        };
        let both = async { tokio::join!(first, second) };
        self.gather(2, Box::pin(both)).await.into()
    }

    /// Changes on the first instance, which one writer takes together and in any order.
    pub async fn all_in_one_batch(
        &self,
        changes: impl IntoIterator<Item = impl Future<Output = Answer>>,
    ) -> Vec<Answer> {
        let changes: Vec<_> = changes.into_iter().collect();
        self.gather(changes.len(), join_all(changes)).await
    }

    /// Sends `second` when `first`, which changes `booking`, has done all but commit. It commits
    /// once `second` has had to wait, or has been answered without waiting.
    pub async fn overlapping(
        &self,
        booking: &Value,
        first: impl Future<Output = Answer>,
        second: impl Future<Output = Answer>,
    ) -> [Answer; 2] {
        let put_off = async || self.metric("hotseat_changes_put_off_total").await;
        let waiting =
            "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        let pause = self.pause_commit_of(booking).await;
        let is_answered = Cell::new(false);
        let second = async {
            let answer = second.await;
            is_answered.set(true);
            answer
        };
        let overlap = async {
            self.until_commits_are_paused(1).await;
            let put_off_before = put_off().await;
            let resume = async {
                eventually(true, async || {
                    is_answered.get()
                        || put_off().await > put_off_before
                        || self.count(waiting).await > 0
                })
                .await;
                drop(pause);
            };
            tokio::join!(second, resume).0
        };
        tokio::join!(first, Box::pin(overlap)).into()
    }

    /// Runs `calls` while both writers are busy, and frees one when `changes` are queued. Nothing
    /// else may queue a change meanwhile, as an expiry would.
    async fn gather<T>(&self, changes: usize, calls: impl Future<Output = T>) -> T {
        let show = format!("decoys-{:x}", rand::random::<u32>());
        self.put_show(&show, json!({})).await.expect(201);
        let (first_pause, first_decoy) = self.occupy_writer(&show, 1).await;
        let (second_pause, second_decoy) = self.occupy_writer(&show, 2).await;
        // The gauge may still show what an earlier batch had queued.
        self.until_changes_are_queued(0).await;

        let shared_before = self.shared_batches().await;
        let let_go = async {
            self.until_changes_are_queued(changes).await;
            drop(first_pause);
            eventually(true, async || self.shared_batches().await > shared_before).await;
            drop(second_pause);
        };
        let (answers, ()) = tokio::join!(calls, let_go);
        first_decoy.await.unwrap().expect(200);
        second_decoy.await.unwrap().expect(200);
        answers
    }

    /// Gives one more writer a confirm, which ends when the connection is dropped.
    async fn occupy_writer(
        &self,
        show: &str,
        writer: i64,
    ) -> (PgConnection, tokio::task::JoinHandle<Answer>) {
        let decoy = self.fan(&format!("decoy-{writer}"));
        let seats = json!({"seats": [format!("A{writer}")]});
        let hold = decoy.request_hold(show, seats).await.expect(201);
        let pause = self.pause_commit_of(&hold).await;
        let confirm = tokio::spawn(async move { decoy.confirm(&hold).await });
        self.until_commits_are_paused(writer).await;
        (pause, confirm)
    }

    async fn until_changes_are_queued(&self, changes: usize) {
        eventually(changes as f64, async || {
            self.metric(r#"hotseat_queue_depth{queue="change"}"#).await
        })
        .await;
    }

    /// How many batches have had more than one change.
    async fn shared_batches(&self) -> f64 {
        let all = self.metric("hotseat_change_batch_size_count").await;
        let single = r#"hotseat_change_batch_size_bucket{le="1"}"#;
        all - self.metric(single).await
    }
}

use crate::support::*;

/// A1 is sold to asha and A2 to ravi; mina holds A3.
async fn sound_world() -> World {
    let world = World::new().await;
    world.fan("asha").buy(&["A1"]).await;
    world.fan("ravi").buy(&["A2"]).await;
    world.fan("mina").hold(&["A3"]).await.expect(201);
    eventually(json!(["A1", "A2", "A3"]), async || {
        world.public().unavailable().await
    })
    .await;
    world.assert_audit_is_clean();
    world
}

#[track_caller]
fn assert_names(world: &World, breach: &str) {
    let audit = world.run(&["audit", "night"]);
    let report = String::from_utf8(audit.stdout).unwrap();
    assert!(
        audit.status.code() == Some(1) && report.contains(&format!("night: {breach}")),
        "no {breach} in: {report}"
    );
}

#[tokio::test]
async fn each_kind_of_breach_in_postgres_is_named() {
    let world = sound_world().await;
    world.flush_redis();
    let tables = ["booking", "show_seat", "ticket_seat", "payment"];
    world
        .sql(
            &tables
                .map(|table| format!("CREATE TABLE sound_{table} AS TABLE {table};"))
                .concat(),
        )
        .await;
    let planted = [
        (
            "UPDATE booking SET seats = '{0}' WHERE user_id = 'ravi'",
            "DOUBLE_SALE seat A1",
        ),
        (
            "UPDATE booking SET seats = '{0}' WHERE user_id = 'mina'",
            "DOUBLE_HOLD seat A1",
        ),
        (
            "UPDATE booking SET seats = '{2,3}' WHERE user_id = 'mina'",
            "MISSING_CLAIM seat A4",
        ),
        (
            "UPDATE show_seat SET taken_until = now() + interval '1 minute' WHERE seat = 0",
            "MISSING_CLAIM seat A1",
        ),
        (
            "UPDATE booking SET status = 'RELEASED' WHERE user_id = 'mina'",
            "STRANDED_SEAT seat A3",
        ),
        (
            "DELETE FROM ticket_seat WHERE seat = 1",
            "MISSING_TICKET seat A2",
        ),
        (
            "INSERT INTO ticket_seat SELECT show_key, 2, id FROM booking WHERE user_id = 'mina'",
            "STRAY_TICKET seat A3",
        ),
        ("DELETE FROM payment", "UNPAID_SALE booking"),
        ("UPDATE payment SET amount = 1", "UNMATCHED_PAYMENT booking"),
    ];
    for (damage, breach) in planted {
        world.sql(damage).await;
        assert_names(&world, breach);
        world
            .sql(
                &tables
                    .map(|table| {
                        format!("DELETE FROM {table}; INSERT INTO {table} TABLE sound_{table};")
                    })
                    .concat(),
            )
            .await;
    }
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn each_kind_of_breach_in_redis_is_named_and_a_rebuild_mends_it() {
    let world = sound_world().await;
    for (field, breach) in [("1", "REDIS_SEAT seat A2"), ("p0", "REDIS_MAP seat A1")] {
        assert!(world.run(&["rebuild"]).status.success());
        world.assert_audit_is_clean();
        world.redis::<()>(&["HDEL", &world.redis_key().await, field]);
        assert_names(&world, breach);
    }
}

#[tokio::test]
async fn an_audit_that_cannot_be_made_is_not_a_breach() {
    let audit = World::new().await.run(&["audit", "noon"]);
    assert_eq!(audit.status.code(), Some(2));
    assert!(
        String::from_utf8(audit.stderr)
            .unwrap()
            .contains("show noon: there is no such show")
    );
}

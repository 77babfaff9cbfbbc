//! The load test, run as its users run it.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use hotseat::dev::{Durability, Instance, Postgres, Programs, Redis, Scratch, Secrets};
use serde_json::{Value, json};
use sqlx::Connection;

const LOADTEST: &str = env!("CARGO_BIN_EXE_loadtest");

/// Returns the exit code and the report.
fn loadtest(arguments: &str) -> (i32, Value) {
    let output = Command::new(LOADTEST)
        .args(arguments.split(' '))
        .arg("--json")
        .output()
        .unwrap();
    let report = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    (output.status.code().unwrap(), report)
}

#[test]
fn a_flush_makes_the_textbook_design_hold_seats_twice_and_hotseat_not() {
    // The flush comes half-way through the first holds' life.
    let flushed = |design| {
        loadtest(&format!(
            "run storm --flush --warm-up 0 --seconds 1 --connections 8 --pool 4 --design {design}"
        ))
    };
    let (code, report) = flushed("redis");
    assert!(
        code == 1
            && report["breaches"][0]
                .as_str()
                .unwrap()
                .contains("two owners"),
        "{report}"
    );
    let (code, report) = flushed("hotseat");
    assert!(
        code == 0 && report["answers"]["201"].as_u64() > Some(0),
        "{report}"
    );
}

#[test]
fn a_sale_counts_once_as_its_confirm() {
    let (code, report) = loadtest("run sale --warm-up 0 --seconds 1 --connections 4 --shows 2");
    assert_eq!(code, 0, "{report}");
    assert!(report["answers"]["200"].as_u64() > Some(0), "{report}");
    assert!(report["answers"]["201"].is_null(), "{report}");
}

#[test]
fn a_void_run_fails_only_when_strict() {
    let run = "run healthz --warm-up 0 --seconds 30 --connections 2";
    // A run without requests is void on any machine.
    let (code, report) = loadtest(&format!("{run} --requests 0"));
    assert!(code == 0 && report["is_void"] == true, "{report}");
    assert_eq!(loadtest(&format!("{run} --requests 0 --strict")).0, 1);
    assert_eq!(loadtest(&format!("{run} --requests 10 --strict")).0, 0);
}

#[test]
fn compare_measures_every_target() {
    let (code, report) = loadtest(
        "compare --rounds 1 --warm-up 0 --seconds 1 --connections 4 --shows 2 --pools 4 --server-threads 1 --stadium 500",
    );
    assert_eq!((code, &report["breaches"]), (0, &json!([])));
    let targets = report["targets"].as_array().unwrap();
    assert!(
        targets.len() == 8
            && targets
                .iter()
                .all(|target| target["measured"].as_f64() > Some(0.0)),
        "{report}"
    );
}

#[tokio::test]
async fn a_run_against_a_deployment_leaves_nothing_behind() {
    let programs = Programs::find().unwrap();
    let scratch = Scratch::new().unwrap();
    let secrets = Secrets::random();
    let postgres = Postgres::start(
        &programs,
        scratch.path(),
        &secrets.store_password,
        Durability::ForTests,
    )
    .unwrap();
    let redis = Redis::start(
        &programs,
        &scratch.path().join("redis"),
        &secrets.store_password,
    )
    .unwrap();
    let mut settings = secrets.settings();
    settings.extend([
        ("DATABASE_URL", postgres.url("postgres")),
        ("REDIS_URL", redis.url()),
    ]);
    let instance = Instance::start(
        LOADTEST,
        &["serve", "hotseat", "0"],
        &settings,
        &scratch.path().join("log"),
    )
    .unwrap();

    let keys = format!(
        "--admin-key {} --booking-key {}",
        secrets.admin_key, secrets.booking_key
    );
    let (code, report) = loadtest(&format!(
        "run spread --url http://{} {keys} --shows 20 --rate 100 --warm-up 0 --seconds 1 --connections 4",
        instance.api
    ));
    assert_eq!((code, &report["answers"]), (0, &json!({"201": 100})));

    let mut db = sqlx::PgConnection::connect(&postgres.url("postgres"))
        .await
        .unwrap();
    let left = "SELECT count(*) FROM (SELECT FROM booking UNION ALL SELECT FROM show UNION ALL SELECT FROM theatre UNION ALL SELECT FROM movie) rows";
    assert_eq!(
        sqlx::query_scalar::<_, i64>(left)
            .fetch_one(&mut db)
            .await
            .unwrap(),
        0
    );
}

#[test]
fn the_chaos_checker_catches_the_textbook_designs_double_hold() {
    let (code, report) = loadtest("chaos --design redis --kinds flush --faults 2");
    assert!(
        code == 1
            && report["breaches"][0]
                .as_str()
                .unwrap()
                .starts_with("promise 1"),
        "{report}"
    );
}

#[test]
fn every_checkout_ends_as_a_sale() {
    let (code, report) = loadtest("checkout --warm-up 0 --seconds 1 --connections 4 --shows 2");
    assert!(
        code == 0 && report["per_second"].as_f64() > Some(0.0),
        "{report}"
    );
}

const FEW_CHANGES: &str = "--rounds 1 --warm-up 0 --seconds 1 --connections 4 --shows 2 --rate 20 \
                           --bookings 20 --sales 20 --holds 20 --expire-in 3 --calls 3";

#[test]
fn changes_are_measured_against_another_build() {
    // The other build is this one again, behind the command line of `hotseat serve`.
    let scratch = Scratch::new().unwrap();
    let other = scratch.path().join("hotseat");
    let script = format!("#!/bin/sh\nexec '{LOADTEST}' \"$@\" hotseat 0\n");
    std::fs::write(&other, script).unwrap();
    std::fs::set_permissions(&other, std::fs::Permissions::from_mode(0o755)).unwrap();

    let (code, report) = loadtest(&format!(
        "changes {FEW_CHANGES} --against {}",
        other.display()
    ));
    assert_eq!(code, 0, "{report}");
    assert_eq!(report["goals"].as_array().unwrap().len(), 10, "{report}");
    let series = report["series"].as_array().unwrap();
    assert_eq!(series.len(), 20, "{report}");
    for figure in series {
        assert!(figure["this_build"][0].is_number(), "{figure}");
        assert!(figure["other_build"][0].is_number(), "{figure}");
    }
}

#[test]
fn chosen_changes_are_plain_figures_without_another_build() {
    let (code, report) = loadtest(&format!("changes swaps {FEW_CHANGES} --strict"));
    assert_eq!(code, 0, "{report}");
    assert_eq!(report["goals"], json!([]));
    assert_eq!(report["series"].as_array().unwrap().len(), 1, "{report}");
    assert_eq!(report["series"][0]["name"], "swaps a second");
}

fn survives_chaos(arguments: &str) {
    let (code, report) = loadtest(&format!("chaos --fans 12 {arguments}"));
    assert_eq!((code, &report["breaches"]), (0, &json!([])));
    assert!(
        report["money"]["refunded"].as_i64() > Some(0)
            && report["answers"]["best 201"].as_u64() > Some(0),
        "{report}"
    );
    assert!(
        report["answers"]["confirm 200"].as_u64() > Some(0)
            && report["exact_refusals_checked"].as_u64() > Some(0),
        "{report}"
    );
}

#[test]
fn hotseat_survives_one_fault_of_each_kind() {
    survives_chaos("--faults 12");
}

#[test]
fn hotseat_survives_failover_and_resharding() {
    survives_chaos("--redis cluster --kinds failover,reshard --faults 2");
    survives_chaos("--redis sentinel --kinds failover --faults 1");
}

#[test]
fn limits_measures_every_target() {
    let small = "--published-shows 100 --active-shows 4 --old-bookings 50000";
    let (code, report) = loadtest(&format!(
        "limits --rounds 1 --warm-up 0 --seconds 1 --connections 2 --shows 2 {small}"
    ));
    assert_eq!(
        (code, report["goals"].as_array().unwrap().len()),
        (0, 13),
        "{report}"
    );
}

#[test]
fn crowd_measures_every_target_and_finds_no_false_refusal() {
    let (code, report) = loadtest(
        "crowd --rounds 1 --warm-up 0 --seconds 1 --connections 16 --stadium 1000 --watchers 20 --fans 500",
    );
    assert_eq!(
        (code, report["goals"].as_array().unwrap().len()),
        (0, 7),
        "{report}"
    );
}

#[test]
fn an_onsale_sells_seats_and_is_drawn() {
    let scratch = Scratch::new().unwrap();
    let page = scratch.path().join("report.html");
    let (code, report) = loadtest(&format!(
        "onsale --fans 60 --seats 50 --connections 8 --report {}",
        page.display()
    ));
    assert!(
        code == 0 && report["seats_sold"].as_u64() > Some(0),
        "{report}"
    );
    assert_eq!(
        std::fs::read_to_string(page)
            .unwrap()
            .matches("<polyline")
            .count(),
        6
    );
}

#[test]
fn tickets_are_mailed_and_scanned() {
    let (code, report) = loadtest("tickets --warm-up 0 --seconds 1 --connections 4 --sales 20");
    assert!(
        code == 0 && report["goals"][0]["measured"].as_f64() > Some(0.0),
        "{report}"
    );
}

fn main() {
    // Both are built in, and a new file in either would otherwise go unnoticed.
    println!("cargo:rerun-if-changed=migrations");
    if std::env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo:rerun-if-changed=web/static");
    }
}

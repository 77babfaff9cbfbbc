fn main() {
    // `sqlx::migrate!` embeds the folder, and the compiler alone would miss a new file in it.
    println!("cargo:rerun-if-changed=migrations");
}

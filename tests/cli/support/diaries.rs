//! Made-up memory files. The same number always gives the same text.

use std::ops::Range;

const SERVICES: [&str; 11] = [
    "billing",
    "search",
    "checkout",
    "catalogue",
    "inventory",
    "shipping",
    "login",
    "reports",
    "webhooks",
    "exports",
    "pricing",
];
const TROUBLES: [&str; 7] = [
    "stalls",
    "drops events",
    "runs out of memory",
    "doubles charges",
    "times out",
    "loses its lock",
    "serves stale data",
];

/// One sentence with a name, `SERVICE_flag_N`, that no other number's has.
pub fn lesson(number: usize) -> String {
    let (service, trouble) = (SERVICES[number % SERVICES.len()], TROUBLES[number % TROUBLES.len()]);
    let workers = 3 + number * 37 % 900;
    format!(
        "Always set `{service}_flag_{number}` before starting {workers} workers, or the {service} service {trouble}."
    )
}

/// Like `2025-02-03 04:00`, rising with the number.
pub fn stamp(number: usize) -> String {
    let day = number / 24;
    format!("{}-{:02}-{:02} {:02}:00", 2025 + day / 336, 1 + day / 28 % 12, 1 + day % 28, number % 24)
}

/// About 200 bytes under a `##` heading.
pub fn entry(number: usize) -> String {
    format!(
        "## {} Change {number}\n- {}\n- Opened pull request {number} and asked for a review of it.\n\n",
        stamp(number),
        lesson(number)
    )
}

pub fn entries(numbers: Range<usize>) -> String {
    numbers.map(entry).collect()
}

/// A title and a pinned section of about this size.
pub fn head(pinned_bytes: usize) -> String {
    let rule = |number| format!("- Standing order {number:05}: never force-push to main.\n");
    format!("# Notes\n\n## 📌 Pinned\n{}\n", (0..pinned_bytes / 50).map(rule).collect::<String>())
}

/// Oldest first.
pub fn diary(count: usize) -> String {
    head(150) + &entries(0..count)
}

//! What to do about a budget that was not met. Each piece of advice is tried before it is given.

use super::options::Options;
use crate::text::size::Size;

/// `reached` is the size of the result. `meets` says whether a run with other options ends within its budget.
pub fn advice(options: &Options, budget: Size, reached: usize, meets: impl Fn(&Options) -> bool) -> String {
    let with = |trims: bool, keep_tokens: usize| Options {
        trim: options.trim.or(trims.then(|| options.trim_calls.unwrap_or_default())),
        keep_tokens,
        ..options.clone()
    };
    let keep = options.keep_tokens;
    if meets(&with(true, 0)) {
        let changes = [(false, keep.min(budget.amount) / 4), (false, 0), (true, keep), (true, 0)];
        let is_change = |&(trims, tokens): &(bool, usize)| tokens < keep || trims && options.trim.is_none();
        let works = |&(trims, tokens): &(bool, usize)| meets(&with(trims, tokens));
        if let Some((trims, tokens)) = changes.into_iter().filter(is_change).find(works) {
            let trim = (trims && options.trim.is_none()).then(|| "--trim".to_owned());
            let flags = trim.into_iter().chain((tokens < keep).then(|| format!("--keep-tokens {tokens}")));
            return format!("run it with {}", Vec::from_iter(flags).join(" "));
        }
    }
    let is_met = |amount| meets(&Options { budget: Some(Size { amount, ..budget }), ..options.clone() });
    format!("run it with --budget \"{}\"", Size { amount: least_met(budget.amount, reached, is_met), ..budget })
}

/// To within a quarter, since each try is a whole run. A budget as large as the input is always met.
fn least_met(mut missed: usize, reached: usize, is_met: impl Fn(usize) -> bool) -> usize {
    let step_up = |amount: usize| rounded_up(amount + amount / 4 + 1);
    let mut met = rounded_up(reached);
    while !is_met(met) {
        (missed, met) = (met, step_up(met));
    }
    while step_up(missed) < met {
        let middle = rounded_up(missed.saturating_mul(met).isqrt()).clamp(missed + 1, met - 1);
        (missed, met) = if is_met(middle) { (missed, middle) } else { (middle, met) };
    }
    met
}

/// To two leading digits.
fn rounded_up(amount: usize) -> usize {
    amount.next_multiple_of(10_usize.pow(amount.max(10).ilog10() - 1))
}

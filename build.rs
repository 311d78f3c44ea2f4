//! Lays out the o200k_base vocabulary of `tiktoken-rs` as tables that are searched where they lie in the binary.
//! Loading it at run time would cost every process a quarter of a second and 49 MB.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use regex_syntax::hir::{Class, HirKind};

#[path = "src/text/tokens/tables.rs"]
mod tables;

type Fallible<T> = Result<T, Box<dyn Error>>;

/// The special tokens follow these, and ordinary text never holds one.
const ORDINARY_TOKENS: u32 = 199_998;

fn main() -> Fallible<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/text/tokens/tables.rs");
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let tokenizer = tiktoken_rs::o200k_base()?;
    let (mut bytes, mut starts, mut slots) = (Vec::new(), vec![0], vec![tables::VACANT; tables::SLOTS]);
    for rank in 0..ORDINARY_TOKENS {
        let token = tokenizer.decode_bytes(&[rank])?;
        let (mut slot, tag) = tables::slot_and_tag(&token);
        while slots[slot] != tables::VACANT {
            slot = (slot + 1) % tables::SLOTS;
        }
        slots[slot] = tag << tables::RANK_BITS | rank;
        bytes.extend(token);
        starts.push(u32::try_from(bytes.len())?);
    }
    let little_endian = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    fs::write(folder.join("token_bytes"), bytes)?;
    fs::write(folder.join("token_starts"), little_endian(&starts))?;
    fs::write(folder.join("token_slots"), little_endian(&slots))?;
    fs::write(folder.join("char_classes"), char_classes()?)?;
    Ok(())
}

/// One byte a code point, from the same Unicode tables that the tokenizer's own pattern is compiled with.
fn char_classes() -> Fallible<Vec<u8>> {
    let mut classes = vec![0; char::MAX as usize + 1];
    for (pattern, flag) in [
        (r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", tables::UPPER),
        (r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]", tables::LOWER),
        (r"\p{N}", tables::NUMBER),
        (r"\s", tables::SPACE),
        (r"[\r\n]", tables::LINE_END),
        (r"[^\s\p{L}\p{N}]", tables::SYMBOL),
    ] {
        let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(pattern)?.into_kind() else {
            return Err(format!("{pattern} is not a class of characters").into());
        };
        for range in class.ranges() {
            classes[range.start() as usize..=range.end() as usize].iter_mut().for_each(|class| *class |= flag);
        }
    }
    let last_notable = classes.iter().rposition(|&class| class != tables::SYMBOL).ok_or("no character has a class")?;
    classes.truncate(last_notable + 1);
    Ok(classes)
}

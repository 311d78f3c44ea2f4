//! Finding the next of several marks, which is most of the work of reading prose.

pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const fn of(mut bytes: &[u8]) -> Self {
        let mut table = [false; 256];
        while let [byte, rest @ ..] = bytes {
            (table[*byte as usize], bytes) = (true, rest);
        }
        Self(table)
    }

    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }

    pub fn first_in(&self, text: &[u8]) -> Option<usize> {
        // Eight bytes are passed for one branch.
        let is_clear = |eight: &&[u8; 8]| !eight.iter().fold(false, |any, &byte| any | self.has(byte));
        let clear = 8 * text.as_chunks().0.iter().take_while(is_clear).count();
        text[clear..].iter().position(|&byte| self.has(byte)).map(|at| clear + at)
    }
}

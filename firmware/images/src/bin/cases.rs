//! Answers the conformance cases in the host's file `cases`, and writes its file `answers`.

#![no_std]
#![no_main]

use ot_runner::serve;
use ot_runner::wire::{Port, Record};
use semihosting::fs::File;
use semihosting::io::{Read, Write};

struct Files {
    cases: File,
    answers: File,
}

impl Port for Files {
    fn receive(&mut self) -> u64 {
        let mut bytes = [0; 8];
        self.cases.read_exact(&mut bytes).unwrap();
        u64::from_le_bytes(bytes)
    }

    fn send(&mut self, record: Record) {
        self.answers.write_all(&record.to_bytes()).unwrap();
    }
}

#[ot_images::board::entry]
fn main() -> ! {
    serve(&mut Files { cases: File::open(c"cases").unwrap(), answers: File::create(c"answers").unwrap() });
    semihosting::process::exit(0)
}

//! NumPy's `.npy` arrays. The header is checked against the file's real size before anything is
//! allocated for it, and every number is converted exactly.

use npyz::{DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar};
use rayon::prelude::*;

use super::array::Array;
use crate::failure::Failure;
use crate::input;

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's header for a plain array takes 118 bytes, and NumPy itself refuses one past 10,000.
const MAX_HEADER_BYTES: usize = 10_000;
/// A plain array's header has two brackets. Its parser takes time exponential in their nesting.
const MAX_BRACKETS: usize = 4;
/// The parser multiplies the sizes unchecked: 19 digits, and one for the type, cannot overflow.
const MAX_DIGITS: usize = 20;

/// Reads a vector, as one column, or a matrix.
pub fn parse(file: String, bytes: &[u8]) -> Result<Array, Failure> {
    let bad = |cause: String| Failure::bad_file(format!("{file}: {cause}"));
    check_header(bytes).map_err(|cause| bad(cause.to_owned()))?;
    let mut body = bytes;
    let header = NpyHeader::from_reader(&mut body);
    let header = header.map_err(|error| bad(format!("the .npy header is damaged: {error}")))?;
    let (rows, columns) = match *header.shape() {
        [] => (1, 1),
        [rows] => (rows, 1),
        [rows, columns] => (rows, columns),
        ref shape => {
            let cause = format!("{file} has the shape {shape:?}; it must be a vector or a matrix");
            return Err(Failure::new("shape-mismatch", cause));
        }
    };
    let count = input::check_shape(rows, columns, &file)?;
    let unsupported = || {
        let found = header.dtype().descr();
        bad(format!("the type {found} is not supported; save the array as float64, float32 or integers"))
    };
    let DType::Plain(kind) = header.dtype() else { return Err(unsupported()) };
    let size = kind.size_field();
    let convert = match (kind.type_char(), size) {
        (TypeChar::Float, 8) => |numbers: Numbers<'_>| numbers.convert(|value: f64| Some(value)),
        (TypeChar::Float, 4) => widen::<f32>,
        (TypeChar::Int, 8) => |numbers: Numbers<'_>| numbers.convert(|value: i64| exactly(value.into())),
        (TypeChar::Int, 4) => widen::<i32>,
        (TypeChar::Int, 2) => widen::<i16>,
        (TypeChar::Int, 1) => widen::<i8>,
        (TypeChar::Uint, 8) => |numbers: Numbers<'_>| numbers.convert(|value: u64| exactly(value.into())),
        (TypeChar::Uint, 4) => widen::<u32>,
        (TypeChar::Uint, 2) => widen::<u16>,
        (TypeChar::Uint, 1) => widen::<u8>,
        (TypeChar::Bool, 1) => widen::<bool>,
        _ => return Err(unsupported()),
    };
    let (needed, held) = (count as u64 * size, body.len() as u64);
    if needed != held {
        return Err(bad(format!(
            "the header declares {rows} × {columns} numbers, which take {needed} bytes, but the file holds {held}"
        )));
    }
    if count == 0 {
        return Err(Failure::new("empty", format!("{file} holds no numbers")));
    }
    let (rows, columns) = (rows as usize, columns as usize);
    let mut data = input::with_capacity(count, &file)?;
    convert(Numbers { file: &file, header: &header, body, data: &mut data })?;
    if header.order() == Order::Fortran {
        let mut by_rows = input::with_capacity(count, &file)?;
        by_rows.par_extend((0..count).into_par_iter().map(|at| data[at % columns * rows + at / columns]));
        data = by_rows;
    }
    Ok(Array { file, rows, columns, data, ..Array::default() })
}

/// Bounds the header, which the parser would allocate and descend into as it is declared.
fn check_header(bytes: &[u8]) -> Result<(), &'static str> {
    let (length, rest) = match bytes[MAGIC.len()..] {
        [1, _, a, b, ref rest @ ..] => (usize::from(u16::from_le_bytes([a, b])), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]) as usize, rest),
        _ => return Err("the .npy header is cut short"),
    };
    let header = rest.get(..length).ok_or("the .npy header is cut short")?;
    let brackets = header.iter().filter(|byte| b"([{".contains(byte)).count();
    if length > MAX_HEADER_BYTES || brackets > MAX_BRACKETS {
        return Err("this is not a plain array; save it as float64, float32 or integers");
    }
    let digits = header.iter().filter(|byte| byte.is_ascii_digit()).count();
    if digits > MAX_DIGITS {
        return Err("the .npy header declares a shape that no file can hold");
    }
    Ok(())
}

struct Numbers<'a> {
    file: &'a str,
    header: &'a NpyHeader,
    body: &'a [u8],
    data: &'a mut Vec<f64>,
}

impl Numbers<'_> {
    fn convert<T: Deserialize>(self, to_float: impl Fn(T) -> Option<f64>) -> Result<(), Failure> {
        let bad = |cause: &dyn std::fmt::Display| Failure::bad_file(format!("{}: {cause}", self.file));
        let values = NpyFile::with_header(self.header.clone(), self.body).data::<T>();
        for value in values.map_err(|error| bad(&error))? {
            let Some(value) = to_float(value.map_err(|error| bad(&error))?) else {
                let (file, index) = (self.file, self.data.len());
                let cause =
                    format!("{file}: the integer at flat index {index} is beyond 2^53, and no 64-bit float equals it");
                return Err(Failure::new("overflow", cause));
            };
            self.data.push(value);
        }
        Ok(())
    }
}

fn widen<T: Deserialize + Into<f64>>(numbers: Numbers<'_>) -> Result<(), Failure> {
    numbers.convert(|value: T| Some(value.into()))
}

fn exactly(value: i128) -> Option<f64> {
    Some(value as f64).filter(|&float| float as i128 == value)
}

//! Arithmetic on planes. A condition is 1 where it holds, and 0 elsewhere.

use crate::export::onnx::Builder;
use crate::export::onnx_messages::{Attribute, FLOAT, INT64};

impl Builder {
    pub(super) fn floats(&mut self, values: &[f32]) -> String {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.constant(vec![values.len() as i64], FLOAT, &bytes)
    }

    pub(super) fn add(&mut self, first: &str, second: &str) -> String {
        self.node("Add", &[first, second], [])
    }

    pub(super) fn sub(&mut self, first: &str, second: &str) -> String {
        self.node("Sub", &[first, second], [])
    }

    pub(super) fn mul(&mut self, first: &str, second: &str) -> String {
        self.node("Mul", &[first, second], [])
    }

    pub(super) fn plus(&mut self, value: &str, number: f32) -> String {
        let number = self.float(number);
        self.add(value, &number)
    }

    pub(super) fn scaled(&mut self, value: &str, factor: f32) -> String {
        let factor = self.float(factor);
        self.mul(value, &factor)
    }

    pub(super) fn not(&mut self, condition: &str) -> String {
        let one = self.float(1.0);
        self.sub(&one, condition)
    }

    pub(super) fn is_above(&mut self, first: &str, second: &str) -> String {
        let truth = self.node("Greater", &[first, second], []);
        self.node("Cast", &[&truth], [Attribute::of_integer("to", FLOAT.into())])
    }

    pub(super) fn exceeds(&mut self, value: &str, number: f32) -> String {
        let number = self.float(number);
        self.is_above(value, &number)
    }

    pub(super) fn equals(&mut self, value: &str, number: f32) -> String {
        let number = self.float(number);
        let truth = self.node("Equal", &[value, &number], []);
        self.node("Cast", &[&truth], [Attribute::of_integer("to", FLOAT.into())])
    }

    /// `value % 2`, which is −1 for a negative odd number.
    pub(super) fn parity(&mut self, value: &str) -> String {
        let two = self.float(2.0);
        self.node("Mod", &[value, &two], [Attribute::of_integer("fmod", 1)])
    }

    pub(super) fn on_every_cell(&mut self, number: &str, cells: usize) -> String {
        let ones = self.floats(&vec![1.0; cells]);
        self.mul(number, &ones)
    }

    /// So many entries of each position's row, from `start` on.
    pub(super) fn entries(&mut self, value: &str, start: usize, count: usize) -> String {
        self.slice(value, 1, start as i64, (start + count) as i64)
    }

    /// For each list, the sum of the entries that it names.
    pub(super) fn sum_over(&mut self, value: &str, lists: &[Vec<usize>]) -> String {
        // Shorter lists are filled up with the index of an entry of 0, which goes first.
        let pads = self.integers(&[0, 1, 0, 0]);
        let padded = self.node("Pad", &[value, &pads], []);
        let longest = lists.iter().map(Vec::len).max().unwrap_or(0).max(1);
        // Not every runtime takes an empty tensor, so no lists give one sum of 0.
        let lists = if lists.is_empty() { &[Vec::new()] } else { lists };
        let mut bytes = Vec::new();
        for list in lists {
            for at in 0..longest {
                bytes.extend(list.get(at).map_or(0, |&entry| entry as i64 + 1).to_le_bytes());
            }
        }
        let indices = self.constant(vec![lists.len() as i64, longest as i64], INT64, &bytes);
        let gathered = self.node("Gather", &[&padded, &indices], [Attribute::of_integer("axis", 1)]);
        let axis = self.integers(&[2]);
        self.node("ReduceSum", &[&gathered, &axis], [Attribute::of_integer("keepdims", 0)])
    }

    /// For each list, whether the condition holds for any entry that it names.
    pub(super) fn any_over(&mut self, condition: &str, lists: &[Vec<usize>]) -> String {
        let count = self.sum_over(condition, lists);
        self.exceeds(&count, 0.0)
    }
}

//! What a few seeds say of a mean.

use super::tally::Z95;

/// Student's two-sided 95% points for 1 to 5 degrees of freedom.
const T95: [f64; 5] = [12.7062, 4.3027, 3.1824, 2.7764, 2.5706];

/// The mean and the sample standard deviation, which one value does not have.
pub fn mean_and_spread(values: &[f64]) -> (f64, Option<f64>) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (values.len() > 1).then(|| (squares / (count - 1.0)).sqrt()))
}

/// Beyond the table, Fisher's expansion is within 0.002.
fn t95(freedom: usize) -> f64 {
    let z = Z95;
    let n = freedom as f64;
    let terms = [
        (z.powi(3) + z) / 4.0,
        (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / 96.0,
        (3.0 * z.powi(7) + 19.0 * z.powi(5) + 17.0 * z.powi(3) - 15.0 * z) / 384.0,
    ];
    T95.get(freedom - 1).copied().unwrap_or_else(|| z + terms.iter().rfold(0.0, |sum, term| (sum + term) / n))
}

/// The mean, and half of Student's 95% interval around it.
pub fn mean_and_margin(values: &[f64]) -> (f64, Option<f64>) {
    let (mean, spread) = mean_and_spread(values);
    (mean, spread.map(|spread| t95(values.len() - 1) * spread / (values.len() as f64).sqrt()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spread_is_the_sample_standard_deviation() {
        assert_eq!(mean_and_spread(&[1.0, 3.0, 5.0]), (3.0, Some(2.0)));
        assert_eq!(mean_and_spread(&[1.0]), (1.0, None));
    }

    #[test]
    fn the_margin_is_students() {
        assert!((mean_and_margin(&[1.0, 3.0, 5.0]).1.unwrap() - 4.968).abs() < 1e-3);
        assert!([(6, 2.447), (10, 2.228), (100, 1.984)].iter().all(|&(freedom, t)| (t95(freedom) - t).abs() < 2e-3));
    }
}

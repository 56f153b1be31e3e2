//! Why some code is not compiled.

/// Why some code is not an expression, such as "`MRI` is not known".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Impure {
    reason: String,
    /// Whether the reason is an unknown name that is near a known one.
    pub(crate) looks_misspelt: bool,
}

impl Impure {
    pub(super) fn new(reason: impl Into<String>) -> Impure {
        Impure { reason: reason.into(), looks_misspelt: false }
    }

    /// Suggests the one of `known` that `name` is likeliest to be a slip for, if any is near.
    pub(super) fn suggesting<'k>(
        self,
        name: &str,
        known: impl IntoIterator<Item = &'k str>,
    ) -> Impure {
        // One edit makes any very short name into another, so there only the case may differ.
        let (lower, allowed) = (name.to_lowercase(), (name.len() / 4).min(2));
        let distances = |other: &'k str| {
            (
                strsim::osa_distance(&lower, &other.to_lowercase()),
                other.len().abs_diff(name.len()),
                other,
            )
        };
        let alike = known.into_iter().filter(|other| other.len().abs_diff(name.len()) <= allowed);
        match alike.map(distances).min() {
            Some((distance, _, near)) if distance <= allowed && near != name => {
                Impure { reason: format!("{self}; did you mean `{near}`?"), looks_misspelt: true }
            }
            _ => self,
        }
    }
}

pub(super) fn refuse<T>(why: impl Into<String>) -> Result<T, Impure> {
    Err(Impure::new(why))
}

//! Three-valued logic: yes, no, or a doubt. Each caller chooses what a doubt carries.

pub type Truth<D = Undecided> = Result<bool, D>;

/// A doubt that needs no explanation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undecided;

pub fn not<D>(answer: Truth<D>) -> Truth<D> {
    answer.map(|yes| !yes)
}

/// One certain "no" outweighs any doubt.
pub fn all<D>(answers: impl IntoIterator<Item = Truth<D>>) -> Truth<D> {
    not(any(answers.into_iter().map(not)))
}

/// One certain "yes" outweighs any doubt. Of several doubts, the first is kept.
pub fn any<D>(answers: impl IntoIterator<Item = Truth<D>>) -> Truth<D> {
    let mut result = Ok(false);
    for answer in answers {
        match answer {
            Ok(true) => return Ok(true),
            Err(doubt) if result.is_ok() => result = Err(doubt),
            _ => {}
        }
    }
    result
}

//! Errors that own their places, so that they outlive the sources.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::Location;

/// Runaway recursion would add a note per level.
const MAX_NOTES: usize = 24;
/// Longer source lines are not quoted.
const MAX_QUOTED_LINE: usize = 1_000;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault in the input, with its place and how evaluation came there.
///
/// It displays as `file:line:column: cause`; [`Error::render`] adds source lines and notes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Report>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Report {
    message: String,
    place: Option<Place>,
    includes: Vec<String>,
    notes: Vec<(String, Place)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    file: String,
    line: u32,
    column: u32,
    text: Option<String>,
    /// How many bytes to underline, where that is not just one word.
    bytes: Option<u32>,
}

impl Error {
    /// An error with no place.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Report { message, place: None, includes: Vec::new(), notes: Vec::new() }))
    }

    /// Gives the error a place, unless it has one.
    #[cold]
    pub(crate) fn or_at(mut self, location: Location<'_>) -> Self {
        if self.0.place.is_none() {
            self.0.place = Some(Place::new(location));
            self.0.includes =
                std::iter::successors(location.included_from(), |at| at.included_from())
                    .take(MAX_NOTES)
                    .map(|at| format!("included from {at}"))
                    .collect();
        }
        self
    }

    /// Underlines so many bytes from the error's place, or up to the end of its line.
    pub(crate) fn underlining(mut self, bytes: u32) -> Self {
        if let Some(place) = &mut self.0.place {
            place.bytes = Some(bytes);
        }
        self
    }

    /// Adds a note that points at another place.
    #[must_use]
    pub fn with_note(mut self, location: Location<'_>, message: impl Into<String>) -> Self {
        let place = Place::new(location);
        let repeated = self.0.notes.iter().any(|(_, seen)| *seen == place)
            || self.0.place.as_ref() == Some(&place);
        if !repeated && self.0.notes.len() < MAX_NOTES {
            self.0.notes.push((message.into(), place));
        }
        self
    }

    /// The cause, without its place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file, line and column, if the error has a place.
    pub fn place(&self) -> Option<(&str, u32, u32)> {
        self.0.place.as_ref().map(|place| (place.file.as_str(), place.line, place.column))
    }

    /// The error with its source line and the chains of includes and instantiations.
    pub fn render(&self, color: bool) -> String {
        let report = &*self.0;
        let mut main = Group::with_title(Level::ERROR.primary_title(&report.message));
        if let Some(place) = &report.place {
            main = place.quote(main);
        }
        let mut groups =
            vec![main.elements(report.includes.iter().map(|at| Level::NOTE.message(at)))];
        groups.extend(report.notes.iter().map(|(message, place)| {
            place.quote(Group::with_title(Level::NOTE.primary_title(message)))
        }));
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&groups)
    }
}

impl Place {
    fn new(location: Location<'_>) -> Self {
        let text = location.line_text();
        Self {
            file: location.file().to_owned(),
            line: location.line(),
            column: location.column(),
            text: (text.len() <= MAX_QUOTED_LINE).then(|| text.to_owned()),
            bytes: None,
        }
    }

    fn quote<'a>(&'a self, group: Group<'a>) -> Group<'a> {
        let (line, column) = (self.line as usize, self.column as usize);
        let Some(text) = self.text.as_deref().filter(|text| !text.is_empty()) else {
            return group.element(Origin::path(&self.file).line(line).char_column(column));
        };
        let start = text.char_indices().nth(column - 1).map_or(text.len(), |(at, _)| at);
        let rest = &text[start..];
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let len = word.max(rest.chars().next().map_or(0, char::len_utf8));
        let len = self.bytes.map_or(len, |bytes| rest.len().min(bytes as usize));
        group.element(
            Snippet::source(text)
                .path(&self.file)
                .line_start(line)
                .annotation(AnnotationKind::Primary.span(start..start + len)),
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line, column)) = self.place() {
            write!(f, "{file}:{line}:{column}: ")?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

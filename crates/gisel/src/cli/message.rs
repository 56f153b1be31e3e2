//! Errors and warnings, and why a command stops.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use gisel_bytecode::{HookDecl, Sources};
use gisel_mir::Place;
use std::{fmt::Display, io, path::Path};

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

/// Why a command stops.
pub(crate) enum Failure {
    /// A fault in the input, or in reading or writing a file.
    Input(Box<Message>),
    /// A wrong call.
    Usage(Box<Message>),
    TableGen(gisel_tablegen::Error),
    Compile(gisel_compiler::Error),
    /// Nobody reads the output any more.
    ClosedPipe,
}

impl Failure {
    /// `doing` is `read` or `write`.
    pub(crate) fn io(doing: &str, path: &Path, error: io::Error) -> Failure {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => Message::error(format!("cannot {doing} {}: {error}", path.display())).into(),
        }
    }
}

impl From<Message> for Failure {
    fn from(message: Message) -> Failure {
        Failure::Input(Box::new(message))
    }
}

/// Something to tell the user.
#[derive(Clone)]
pub(crate) struct Message {
    level: Level<'static>,
    text: String,
    place: Option<Box<(String, Place)>>,
    footers: Vec<(Level<'static>, String)>,
}

impl Message {
    fn new(level: Level<'static>, text: impl Display) -> Message {
        Message { level, text: text.to_string(), place: None, footers: Vec::new() }
    }

    pub(crate) fn error(text: impl Display) -> Message {
        Message::new(Level::ERROR, text)
    }

    pub(crate) fn warning(text: impl Display) -> Message {
        Message::new(Level::WARNING, text)
    }

    pub(crate) fn remark(text: impl Display) -> Message {
        Message::new(Level::NOTE, text)
    }

    /// A fault in the `.mir` file called `file`.
    pub(crate) fn of_mir(file: &str, error: &gisel_mir::Error) -> Message {
        let message = match error.place() {
            Some(place) => Message::error(error.message()).at(file, place.clone()),
            None => Message::error(format!("{file}: {}", error.message())),
        };
        error.help().into_iter().fold(message, Message::help)
    }

    pub(crate) fn at(self, file: &str, place: Place) -> Message {
        Message { place: Some(Box::new((file.into(), place))), ..self }
    }

    pub(crate) fn note(mut self, text: impl Display) -> Message {
        self.footers.push((Level::NOTE, text.to_string()));
        self
    }

    pub(crate) fn help(mut self, text: impl Display) -> Message {
        self.footers.push((Level::HELP, text.to_string()));
        self
    }

    /// Names the hooks that nothing supplies, and says why the C++ of any was not compiled.
    pub(crate) fn unbound(self, hooks: &[&HookDecl], sources: &Sources) -> Message {
        let names: Vec<_> = hooks.iter().map(|hook| format!("`{}`", hook.name)).collect();
        let code = hooks.iter().filter_map(|hook| sources.uncompiled_code(hook));
        code.fold(self.note(format!("unbound: {}", names.join(", "))), |message, code| {
            message.note(format!("{}: {code}", code.location))
        })
    }

    pub(crate) fn into_warning(self) -> Message {
        Message { level: Level::WARNING, ..self }
    }

    pub(crate) fn wrong_call(self) -> Failure {
        Failure::Usage(Box::new(self))
    }

    pub(crate) fn render(&self, color: bool) -> String {
        let mut group = Group::with_title(self.level.clone().primary_title(&self.text));
        if let Some((file, place)) = self.place.as_deref() {
            group = if place.text.trim().is_empty() {
                group.element(Origin::path(file).line(place.line).char_column(place.column()))
            } else {
                let snippet = Snippet::source(&place.text).path(file).line_start(place.line);
                group.element(snippet.annotation(AnnotationKind::Primary.span(place.range.clone())))
            };
        }
        let footers = self.footers.iter().map(|(level, text)| level.clone().message(text));
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group.elements(footers)])
    }
}

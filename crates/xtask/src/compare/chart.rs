//! Draws a bar for each row that sets gisel's speed beside LLVM's, and compile time against run time.

use std::fmt::Write;

const LABELS: f64 = 330.0;
const BARS: f64 = 380.0;
const ROW: f64 = 22.0;
const TOP: f64 = 34.0;

/// What a row measured, how many times faster gisel was, and its goal.
pub(super) struct Bar {
    pub(super) work: String,
    pub(super) ratio: f64,
    pub(super) goal: f64,
}

/// The scale is logarithmic, from 1, so that a whole command and a pass fit one picture.
pub(super) fn svg(bars: &[Bar]) -> String {
    let most = bars.iter().map(|bar| bar.ratio.max(bar.goal)).fold(2.0, f64::max);
    let length = |ratio: f64| BARS * ratio.max(1.0).ln() / most.ln();
    let (width, height) = (LABELS + BARS + 50.0, TOP + ROW * bars.len() as f64 + 8.0);
    let mut out = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <text x=\"8\" y=\"20\" font-weight=\"bold\">Times faster than LLVM, on a logarithmic \
         scale from 1. A tick marks the goal.</text>\n"
    );
    for (row, Bar { work, ratio, goal }) in (0..).zip(bars) {
        let (top, bar, tick) = (TOP + ROW * f64::from(row), length(*ratio), LABELS + length(*goal));
        let (line, after) = (top + 12.0, (LABELS + bar).max(tick) + 6.0);
        let work = work.replace('&', "&amp;").replace('<', "&lt;");
        let _ = writeln!(
            out,
            "<text x=\"8\" y=\"{line}\">{work}</text>\
             <rect x=\"{LABELS}\" y=\"{top}\" width=\"{bar:.0}\" height=\"16\" fill=\"#4a84c4\"/>\
             <path d=\"M{tick:.0} {top}v16\" stroke=\"black\" stroke-width=\"2\"/>\
             <text x=\"{after:.0}\" y=\"{line}\">{ratio:.1}</text>"
        );
    }
    out + "</svg>\n"
}

/// A compiler, with the seconds that it takes and the seconds that its code takes.
pub(super) struct Point {
    pub(super) name: String,
    pub(super) compile: f64,
    pub(super) run: f64,
}

/// Both axes start at 0.
pub(super) fn scatter(points: &[Point]) -> String {
    const LEFT: f64 = 56.0;
    const BOTTOM: f64 = 220.0;
    let axis = |figure: fn(&Point) -> f64, pixels: f64| {
        let most = points.iter().map(figure).fold(0.0, f64::max);
        let step = 10_f64.powf((most / 2.0).log10().floor());
        let step = if most / step > 8.0 { 5.0 * step } else { step };
        (
            pixels / most,
            (0..).map(move |at| f64::from(at) * step).take_while(move |&it| it <= most * 1.05),
        )
    };
    let ((across, columns), (up, rows)) = (axis(|it| it.compile, 380.0), axis(|it| it.run, 180.0));
    let mut out = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"520\" height=\"266\" \
         font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <path d=\"M{LEFT} 24V{BOTTOM}H500\" fill=\"none\" stroke=\"black\"/>\n\
         <text x=\"8\" y=\"16\">time to run, ms</text><text x=\"390\" y=\"258\">time to compile, ms</text>\n"
    );
    for seconds in columns {
        let (x, label) = (LEFT + seconds * across, seconds * 1e3);
        _ = writeln!(out, "<text x=\"{x:.0}\" y=\"238\" text-anchor=\"middle\">{label:.0}</text>");
    }
    for seconds in rows {
        let (y, label) = (BOTTOM - seconds * up + 4.0, seconds * 1e3);
        _ = writeln!(out, "<text x=\"48\" y=\"{y:.0}\" text-anchor=\"end\">{label:.0}</text>");
    }
    for (at, Point { name, compile, run }) in points.iter().enumerate() {
        let (x, y) = (LEFT + compile * across, BOTTOM - run * up);
        let colour = if name.starts_with("gisel") { "#4a84c4" } else { "#888" };
        // The first two are labelled below, so that near neighbours stay apart.
        let (left, line) = (x + 7.0, y + if at < 2 { 15.0 } else { -6.0 });
        _ = writeln!(
            out,
            "<circle cx=\"{x:.0}\" cy=\"{y:.0}\" r=\"5\" fill=\"{colour}\"/>\
             <text x=\"{left:.0}\" y=\"{line:.0}\">{name}</text>"
        );
    }
    out + "</svg>\n"
}

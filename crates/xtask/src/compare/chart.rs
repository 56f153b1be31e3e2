//! A bar for each row that sets gisel's speed beside LLVM's.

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

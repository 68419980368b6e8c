//! The counts as a bar chart.

use super::backlog::CARS;

const WIDTH: f64 = 720.0;
const LEFT: f64 = 230.0;
const TOP: f64 = 56.0;
const ROW: f64 = 34.0;
const LONGEST_BAR: f64 = 430.0;

pub struct Bar {
    pub label: &'static str,
    pub runs: f64,
    pub is_land: bool,
}

pub fn svg(bars: &[Bar]) -> String {
    let title = "Gate runs for 64 branches, 10% of them bad (fewer is better)";
    let scale = LONGEST_BAR / bars.iter().map(|bar| bar.runs).fold(1.0, f64::max);
    let bottom = TOP + ROW * bars.len() as f64;
    let height = bottom + 36.0;
    // Each run tells at most one bit, and this is the entropy of which branches are bad.
    let bound = -(CARS as f64) * (0.1 * 0.1_f64.log2() + 0.9 * 0.9_f64.log2());
    let (bound_x, line_top, caption_y) = (LEFT + bound * scale, TOP - 8.0, bottom + 18.0);
    let bar = |(row, Bar { label, runs, is_land }): (usize, &Bar)| {
        let (y, length, colour) = (TOP + ROW * row as f64, runs * scale, if *is_land { "#0969da" } else { "#8c959f" });
        let (label_x, value_x, text_y) = (LEFT - 10.0, LEFT + length + 8.0, y + 17.0);
        format!(
            r#"<text x="{label_x}" y="{text_y}" text-anchor="end">{label}</text>
<rect x="{LEFT}" y="{y}" width="{length:.1}" height="24" rx="3" fill="{colour}"/>
<text x="{value_x:.1}" y="{text_y}">{runs:.1}</text>
"#
        )
    };
    let bars = String::from_iter(bars.iter().enumerate().map(bar));
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img" font-family="sans-serif" font-size="14" fill="#1f2328">
<title>{title}</title>
<rect width="100%" height="100%" rx="6" fill="#ffffff"/>
<text x="20" y="30" font-size="16" font-weight="bold">{title}</text>
{bars}<path d="M{bound_x:.1} {line_top}V{bottom}" stroke="#1f2328" stroke-dasharray="4 3"/>
<text x="{bound_x:.1}" y="{caption_y}" font-size="12" text-anchor="middle">{bound:.0}: the least on average for a search that sees only red or green</text>
</svg>
"##
    )
}

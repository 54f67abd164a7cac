//! A drawing keeps its shape in a terminal that is too narrow for it: it is cut into upright strips,
//! which are shown one below the other.

use textwrap::core::display_width;

const CONTINUED: &str = "⋯ further right:";

/// No line of a strip is wider than `width`, so none wraps.
pub(super) fn in_strips(drawing: &str, width: Option<usize>) -> String {
    let Some(width) = width.filter(|width| *width > 1) else { return drawing.into() };
    let drawing = drawing.replace('\t', "    ");
    let mut rests: Vec<&str> = drawing.split('\n').map(str::trim_end).collect();
    let mut shown = Vec::new();
    loop {
        for rest in &mut rests {
            let line;
            (line, *rest) = rest.split_at(fitting_bytes(rest, width));
            shown.push(line);
        }
        if rests.iter().all(|rest| rest.is_empty()) {
            return shown.join("\n");
        }
        shown.push(CONTINUED);
    }
}

fn fitting_bytes(line: &str, width: usize) -> usize {
    let mut columns = 0;
    let overflows = |c: char| {
        columns += display_width(c.encode_utf8(&mut [0; 4]));
        columns > width
    };
    line.find(overflows).unwrap_or(line.len())
}

#[cfg(test)]
mod tests {
    use super::in_strips;

    #[test]
    fn a_drawing_is_cut_only_where_the_terminal_ends_and_loses_nothing() {
        let drawing = "┌──────┐\n│ 日 a │\n└──────┘";
        assert_eq!(in_strips(drawing, Some(8)), drawing);
        assert_eq!(
            in_strips(drawing, Some(5)),
            "┌────\n│ 日 \n└────\n⋯ further right:\n──┐\na │\n──┘"
        );
    }
}

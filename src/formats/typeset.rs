//! Shaping text and breaking it into lines, in the fonts that are built in.

use std::ops::Range;
use std::sync::LazyLock;

use harfrust::{Buffer, ShapeOptions, ShaperFont};
use krilla::geom::Point;
use krilla::surface::Surface;
use krilla::text::{Font, GlyphId, KrillaGlyph};

struct Face {
    drawing: Font,
    shaping: harfrust::Font,
}

macro_rules! faces {
    ($($script:literal),+) => {
        [$(&include_bytes!(concat!("../../fonts/NotoSans", $script, "-Regular.ttf"))[..]),+]
    };
}

static FACES: LazyLock<[Face; 9]> = LazyLock::new(|| {
    faces!(
        "",
        "Devanagari",
        "Tamil",
        "Telugu",
        "Kannada",
        "Malayalam",
        "Bengali",
        "Gujarati",
        "Gurmukhi"
    )
    .map(|file| Face {
        drawing: Font::new(file.into(), 0).expect("it is a font"),
        shaping: harfrust::Font::new(file, 0).expect("it is a font"),
    })
});

/// What a font draws as one: a letter with its marks, or a conjunct.
struct Cluster {
    face: usize,
    text: Range<usize>,
    glyphs: Vec<KrillaGlyph>,
}

impl Cluster {
    /// In ems.
    fn width(&self) -> f32 {
        self.glyphs.iter().map(|glyph| glyph.x_advance).sum()
    }
}

pub(super) struct Paragraph {
    text: String,
    clusters: Vec<Cluster>,
}

impl Paragraph {
    pub fn new(text: &str) -> Self {
        let text = text
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace(char::is_control, "");
        let shapers = FACES.each_ref().map(|face| ShaperFont::new(&face.shaping));
        let mut runs: Vec<(usize, Range<usize>)> = Vec::new();
        for (start, letter) in text.char_indices() {
            let has_it = |face: &usize| shapers[*face].nominal_glyph(letter.into()).is_some();
            let end = start + letter.len_utf8();
            // Joiners and marks stay with what they follow.
            let current = runs
                .last()
                .map(|(face, _)| *face)
                .filter(|face| !letter.is_ascii() && has_it(face));
            match (
                current
                    .or_else(|| (0..FACES.len()).find(has_it))
                    .unwrap_or(0),
                runs.last_mut(),
            ) {
                (face, Some((last, run))) if face == *last => run.end = end,
                (face, _) => runs.push((face, start..end)),
            }
        }
        let clusters = runs
            .into_iter()
            .flat_map(|(face, run)| shape(&shapers[face], face, &text, run))
            .collect();
        Self { text, clusters }
    }

    /// Breaks at spaces, and inside a word only if it fills a line by itself.
    fn lines(&self, ems: f32) -> Vec<&[Cluster]> {
        let mut lines = Vec::new();
        let mut rest = &self.clusters[..];
        while !rest.is_empty() {
            let widths = rest.iter().scan(0.0, |width, cluster| {
                *width += cluster.width();
                Some(*width)
            });
            let fitting = widths.take_while(|&width| width <= ems).count().max(1);
            let space = rest.get(..=fitting).and_then(|line| {
                line.iter()
                    .rposition(|cluster| &self.text[cluster.text.clone()] == " ")
            });
            let (line, after) = rest.split_at(space.map_or(fitting, |space| space + 1));
            lines.push(line);
            rest = after;
        }
        lines
    }

    /// Fills a box from `top`, in smaller type if it would not fit at `size`. Returns where it ends.
    pub fn draw(
        &self,
        surface: &mut Surface,
        [left, top, width, height]: [f32; 4],
        mut size: f32,
    ) -> f32 {
        const LEADING: f32 = 1.35;
        while self.lines(width / size).len() as f32 * size * LEADING > height {
            size *= 0.92;
        }
        let mut bottom = top;
        for line in self.lines(width / size) {
            let mut x = left;
            for run in line.chunk_by(|a, b| a.face == b.face) {
                let glyphs: Vec<_> = run
                    .iter()
                    .flat_map(|cluster| &cluster.glyphs)
                    .cloned()
                    .collect();
                surface.draw_glyphs(
                    Point::from_xy(x, bottom + size),
                    &glyphs,
                    FACES[run[0].face].drawing.clone(),
                    &self.text,
                    size,
                    false,
                );
                x += size * run.iter().map(Cluster::width).sum::<f32>();
            }
            bottom += size * LEADING;
        }
        bottom
    }
}

fn shape(shaper: &ShaperFont, face: usize, text: &str, run: Range<usize>) -> Vec<Cluster> {
    let mut buffer = Buffer::new();
    buffer.push_str(&text[run.clone()]);
    buffer.guess_segment_properties();
    // No font here runs the other way, and a script that does would come back with its clusters reversed.
    buffer.set_direction(harfrust::Direction::LeftToRight);
    if harfrust::shape(shaper, &mut buffer, ShapeOptions::default()).is_err() {
        return vec![];
    }
    let shaped: Vec<_> = buffer
        .glyph_infos()
        .iter()
        .zip(buffer.glyph_positions())
        .collect();
    let em = FACES[face].drawing.units_per_em();
    let mut end = run.end;
    let clusters = shaped
        .chunk_by(|(a, _), (b, _)| a.cluster == b.cluster)
        .rev()
        .map(|glyphs| {
            let start = run.start + glyphs[0].0.cluster as usize;
            let text = start..std::mem::replace(&mut end, start);
            let glyphs = glyphs.iter().map(|(glyph, at)| {
                let [advance, x, y] =
                    [at.x_advance, at.x_offset, at.y_offset].map(|units| units as f32 / em);
                KrillaGlyph::new(
                    GlyphId::new(glyph.glyph_id),
                    advance,
                    x,
                    y,
                    0.0,
                    text.clone(),
                    None,
                )
            });
            Cluster {
                face,
                glyphs: glyphs.collect(),
                text,
            }
        });
    let mut clusters: Vec<_> = clusters.collect();
    clusters.reverse();
    clusters
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conjuncts_join_and_vowel_signs_move_before_their_consonant() {
        let glyphs = |text| {
            Paragraph::new(text)
                .clusters
                .into_iter()
                .flat_map(|cluster| cluster.glyphs)
                .map(|glyph| glyph.glyph_id)
                .collect::<Vec<_>>()
        };
        assert_eq!(glyphs("क्ष").len(), 1);
        assert_eq!((glyphs("कि").len(), glyphs("कि")[1]), (2, glyphs("क")[0]));
        assert_eq!((glyphs("கொ").len(), glyphs("கொ")[1]), (3, glyphs("க")[0]));
        assert_eq!(glyphs("e\u{301}"), glyphs("é"));
    }

    #[test]
    fn lines_break_at_spaces_where_they_can() {
        let paragraph = Paragraph::new("one two\nthree mmmmmmmm");
        let text =
            |line: &[Cluster]| &paragraph.text[line[0].text.start..line[line.len() - 1].text.end];
        assert_eq!(
            paragraph
                .lines(4.0)
                .into_iter()
                .map(text)
                .collect::<Vec<_>>(),
            ["one two ", "three ", "mmmm", "mmmm"]
        );
    }
}

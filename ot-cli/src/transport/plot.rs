//! Pictures of a plan: the matching between two clouds, or a heat map. Their size is bounded whatever
//! the size of the problem.

use ot_std::{Entry, Points, Side};
use plotters::prelude::*;

use super::origin::{Origin, noun};
use crate::chart::{self, Axis, COLOURS, FONT, GREY, Scale};
use crate::console::excerpt;
use crate::digits;

/// Past this many, lines hide one another, and a browser slows down.
pub const MAX_LINES: usize = 3000;
/// The most points that are drawn of each cloud.
const MAX_POINTS: usize = 3000;
/// The most rows and columns of a heat map. Those of a larger plan are added up in blocks.
const MAX_BLOCKS: usize = 100;
/// The most rows or columns that get their names.
const MAX_NAMES: usize = 25;
const WIDTH: u32 = 760;
/// About what the title, the axes and the margins take of the width and of the height.
const TRIM: (f64, f64) = (90.0, 100.0);

/// Two clouds in the plane of their first two coordinates, with a line for each entry of the plan.
pub fn matching(title: &str, origin: &Origin, x: &Points<'_>, y: &Points<'_>, entries: &[Entry<f64>]) -> String {
    let place = |point: &[f64]| (point[0], point[1]);
    let extent = |axis: usize| Axis::around(x.iter().chain(y.iter()).map(|point| point[axis]), Scale::Linear).range();
    let (across, up) = (extent(0), extent(1));
    // Both axes get one scale, unless that would leave a sliver.
    let half = |range: &std::ops::Range<f64>| range.end / 2.0 - range.start / 2.0;
    let aspect = (half(&up) / half(&across)).clamp(0.4, 1.1);
    let height = ((f64::from(WIDTH) - TRIM.0) * aspect + TRIM.1) as u32;
    let label = |axis: usize| {
        let name = origin.axes.get(axis).cloned().unwrap_or_else(|| format!("coordinate {}", axis + 1));
        if x.dimension() > 2 { format!("{name} ({} of {})", axis + 1, x.dimension()) } else { name }
    };
    let stride = entries.len().div_ceil(MAX_LINES).max(1);
    let shown = || entries.iter().step_by(stride);
    let heaviest = shown().map(|entry| entry.mass).fold(0.0, f64::max);
    let is_crowded = x.len() + y.len() > 600;

    chart::picture((WIDTH, height), |area| {
        let (across, up) = (Axis::between(across.start, across.end), Axis::between(up.start, up.end));
        let mut frame = chart::frame(area, title, (&label(0), across), (&label(1), up))?;
        let line = |entry: &Entry<f64>| {
            let strength = entry.mass / heaviest * if is_crowded { 0.2 } else { 0.6 };
            let ends = [place(x.point(entry.row)), place(y.point(entry.column))];
            PathElement::new(ends, GREY.mix((strength * 100.0).ceil() / 100.0))
        };
        let name = if stride > 1 { format!("plan, 1 line in {stride}") } else { "plan".to_owned() };
        frame
            .draw_series(shown().map(line))?
            .label(name)
            .legend(|(x, y)| PathElement::new([(x, y), (x + 20, y)], GREY));
        for (side, cloud, colour) in [(Side::Source, x, COLOURS[0]), (Side::Target, y, COLOURS[1])] {
            let points = cloud.iter().step_by(cloud.len().div_ceil(MAX_POINTS));
            let radius = if is_crowded { 2 } else { 3 };
            frame
                .draw_series(points.map(|point| Circle::new(place(point), radius, colour.filled())))?
                .label(format!("{}s", noun(side)))
                .legend(move |(x, y)| Circle::new((x + 10, y), 3, colour.filled()));
            if origin[side].names.is_some() && cloud.len() <= MAX_NAMES {
                frame.draw_series(cloud.iter().enumerate().map(|(index, point)| {
                    let name = excerpt(&origin.name(side, index), 20);
                    EmptyElement::at(place(point)) + Text::new(name, (5, 2), (FONT, 14).into_font().color(&colour))
                }))?;
            }
        }
        chart::legend(&mut frame, SeriesLabelPosition::UpperRight)
    })
}

/// A plan's mass in a grid of blocks.
#[derive(Debug)]
pub struct HeatMap {
    shape: (usize, usize),
    /// The rows and the columns of the plan in one block.
    block: (usize, usize),
    blocks: (usize, usize),
    mass: Vec<f64>,
}

impl HeatMap {
    pub fn new(shape: (usize, usize)) -> Self {
        let block = (shape.0.div_ceil(MAX_BLOCKS), shape.1.div_ceil(MAX_BLOCKS));
        let blocks = (shape.0.div_ceil(block.0), shape.1.div_ceil(block.1));
        Self { shape, block, blocks, mass: vec![0.0; blocks.0 * blocks.1] }
    }

    pub fn add(&mut self, entry: Entry<f64>) {
        self.mass[entry.row / self.block.0 * self.blocks.1 + entry.column / self.block.1] += entry.mass;
    }

    pub fn svg(&self, title: &str, origin: &Origin) -> String {
        /// The most rows or columns whose cells show their amounts.
        const MAX_WRITTEN: usize = 12;
        let heaviest = self.mass.iter().copied().fold(0.0, f64::max);
        let (rows, columns) = self.shape;
        let axis = |side: Side, count: usize, name_length: usize| {
            let ends = (-0.5, count as f64 - 0.5);
            let ends = if side == Side::Source { (ends.1, ends.0) } else { ends };
            let step = match origin[side].names {
                Some(_) => count.div_ceil(MAX_NAMES),
                None => [1, 2, 5, 10]
                    .map(|lead| lead * 10usize.pow((count / 10).max(1).ilog10()))
                    .into_iter()
                    .find(|step| count <= 10 * step)
                    .unwrap_or(count),
            };
            let ticks =
                (0..count).step_by(step).map(|index| (index as f64, excerpt(&origin.name(side, index), name_length)));
            Axis::labelled(ends, ticks.collect())
        };
        let room = (80 / columns.min(MAX_NAMES)).clamp(6, 24);
        let width =
            WIDTH.max(if origin[Side::Target].names.is_some() { 200 + 48 * columns.min(MAX_NAMES) as u32 } else { 0 });
        let height = (TRIM.1 as usize + 60 * rows).clamp(220, 640) as u32;
        let mut label = format!("targets (darkest: {}", digits::nearest(heaviest, 4));
        label += &if self.block == (1, 1) {
            ")".to_owned()
        } else {
            format!(" in a block of {} × {})", self.block.0, self.block.1)
        };

        chart::picture((width, height), |area| {
            let (across, down) = (axis(Side::Target, columns, room.max(7)), axis(Side::Source, rows, 24));
            let frame = chart::frame(area, title, (&label, across), ("sources", down))?;
            for (at, &mass) in self.mass.iter().enumerate() {
                let strength = (mass / heaviest * 100.0).round() / 100.0;
                let is_written = rows.max(columns) <= MAX_WRITTEN && mass > 1e-6 * heaviest;
                if strength > 0.0 || is_written {
                    let (top, left) = (at / self.blocks.1 * self.block.0, at % self.blocks.1 * self.block.1);
                    let corner =
                        |row: usize, column: usize| (column.min(columns) as f64 - 0.5, row.min(rows) as f64 - 0.5);
                    let corners = [corner(top, left), corner(top + self.block.0, left + self.block.1)];
                    frame.plotting_area().draw(&Rectangle::new(corners, shade(strength).filled()))?;
                    if is_written {
                        let ink = if strength > 0.6 { &WHITE } else { &BLACK };
                        let style = (FONT, 16).into_font().color(ink).pos(chart::CENTRE);
                        frame.plotting_area().draw(&Text::new(
                            digits::nearest(mass, 4),
                            (left as f64, top as f64),
                            style,
                        ))?;
                    }
                }
            }
            Ok(())
        })
    }
}

/// From nearly white at 0 to the first colour at 1.
fn shade(strength: f64) -> RGBColor {
    let mix = |full: u8| (255.0 - (0.04 + 0.96 * strength) * f64::from(255 - full)).round() as u8;
    RGBColor(mix(COLOURS[0].0), mix(COLOURS[0].1), mix(COLOURS[0].2))
}

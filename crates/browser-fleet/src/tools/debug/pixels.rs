//! Finds where two pictures differ. All of it blocks.

use std::io::Cursor;

use browser_driver::Area;
use png::{ColorType, Transformations};

const MAX_PIXELS: usize = 50_000_000;
/// The same page can be drawn this much lighter or darker, of 255.
const TOLERANCE: u8 = 4;
/// Differences in squares of this side are one region if no more than one square lies between them.
const TILE: usize = 8;

type Pixel = [u8; 4];

/// A transparent pixel stands for any.
pub(super) struct Picture {
    pub width: usize,
    pub height: usize,
    pixels: Vec<Pixel>,
}

/// Where pictures differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Region {
    pub area: Area,
    /// How many of its pixels do.
    pub count: usize,
}

impl Region {
    fn join(self, other: Self) -> Self {
        let one = self.area;
        let two = other.area;
        let left = one.left.min(two.left);
        let top = one.top.min(two.top);
        let area = Area { left, top, right: one.right.max(two.right), bottom: one.bottom.max(two.bottom) };
        Self { area, count: self.count + other.count }
    }
}

pub(super) fn check_size(width: usize, height: usize) -> Result<(), String> {
    if width.saturating_mul(height) > MAX_PIXELS {
        return Err(format!("{width}x{height} is over the limit of {} megapixels", MAX_PIXELS / 1_000_000));
    }
    Ok(())
}

impl Picture {
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::normalize_to_color8() | Transformations::ALPHA);
        let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
        let width = reader.info().width as usize;
        let height = reader.info().height as usize;
        check_size(width, height)?;
        let mut samples = vec![0; reader.output_buffer_size().unwrap_or_default()];
        let pixels = match reader.next_frame(&mut samples).map_err(|error| error.to_string())?.color_type {
            ColorType::GrayscaleAlpha => {
                samples.as_chunks().0.iter().map(|&[gray, alpha]| [gray, gray, gray, alpha]).collect()
            }
            _ => samples.as_chunks().0.to_vec(),
        };
        Ok(Self { width, height, pixels })
    }

    pub fn encode(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }

    /// Makes an area transparent.
    pub fn leave_out(&mut self, Area { left, top, right, bottom }: Area) {
        for y in top as usize..(bottom.ceil() as usize).min(self.height) {
            for x in left as usize..(right.ceil() as usize).min(self.width) {
                self.pixels[y * self.width + x] = [0; 4];
            }
        }
    }

    fn at(&self, x: usize, y: usize) -> Option<Pixel> {
        (x < self.width && y < self.height).then(|| self.pixels[y * self.width + x])
    }

    fn differs_at(&self, other: &Self, x: usize, y: usize) -> bool {
        let (Some(one), Some(two)) = (self.at(x, y), other.at(x, y)) else { return true };
        one != two
            && one[3] != 0
            && two[3] != 0
            && (0..3).any(|channel| one[channel].abs_diff(two[channel]) > TOLERANCE)
    }

    /// The regions of this picture that differ from the other, largest first.
    pub fn differences(&self, other: &Self) -> Vec<Region> {
        let columns = self.width.div_ceil(TILE);
        let rows = self.height.div_ceil(TILE);
        let mut tiles: Vec<Option<Region>> = vec![None; columns * rows];
        let points = (0..self.height).flat_map(|y| (0..self.width).map(move |x| (x, y)));
        for (x, y) in points.filter(|(x, y)| self.differs_at(other, *x, *y)) {
            let left = x as f64;
            let top = y as f64;
            let point = Region { area: Area { left, top, right: left + 1.0, bottom: top + 1.0 }, count: 1 };
            let tile = &mut tiles[y / TILE * columns + x / TILE];
            *tile = Some(tile.map_or(point, |known| known.join(point)));
        }
        let near = |at: usize, count: usize| at.saturating_sub(2)..(at + 3).min(count);
        let mut regions = Vec::new();
        for first in 0..tiles.len() {
            let Some(mut region) = tiles[first].take() else { continue };
            let mut reached = vec![first];
            while let Some(at) = reached.pop() {
                for next in
                    near(at / columns, rows).flat_map(|row| near(at % columns, columns).map(move |x| row * columns + x))
                {
                    if let Some(tile) = tiles[next].take() {
                        region = region.join(tile);
                        reached.push(next);
                    }
                }
            }
            regions.push(region);
        }
        regions.sort_by_key(|region| std::cmp::Reverse(region.count));
        regions
    }

    /// This picture faded, with what differs in red, and a frame around each region.
    pub fn marked(&self, other: &Self, regions: &[Region]) -> Self {
        let shade = |(index, pixel): (usize, &Pixel)| match pixel {
            _ if self.differs_at(other, index % self.width, index / self.width) => [225, 29, 72, 255],
            [.., 0] => [235, 235, 235, 255],
            [red, green, blue, _] => [red / 3 + 170, green / 3 + 170, blue / 3 + 170, 255],
        };
        let mut marked = Self { pixels: self.pixels.iter().enumerate().map(shade).collect(), ..*self };
        for Region { area, .. } in regions {
            let left = (area.left - 4.0) as usize;
            let top = (area.top - 4.0) as usize;
            let right = (area.right as usize + 3).min(self.width - 1);
            let bottom = (area.bottom as usize + 3).min(self.height - 1);
            let across = (left..=right).flat_map(|x| [(x, top), (x, bottom)]);
            for (x, y) in across.chain((top..=bottom).flat_map(|y| [(left, y), (right, y)])) {
                marked.pixels[y * self.width + x] = [29, 78, 216, 255];
            }
        }
        marked
    }

    /// At most `side` pixels each way, with the start of `area` in it.
    pub fn window(&self, area: Area, side: usize) -> Self {
        let width = self.width.min(side);
        let height = self.height.min(side);
        let start = |edge: f64, spare: usize| (edge as usize).saturating_sub(side / 4).min(spare);
        let left = start(area.left, self.width - width);
        let top = start(area.top, self.height - height);
        let rows = self.pixels.chunks(self.width).skip(top).take(height);
        Self { width, height, pixels: rows.flat_map(|row| &row[left..left + width]).copied().collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_differences_are_one_region_and_what_is_left_out_is_none() {
        let white = || Picture { width: 100, height: 100, pixels: vec![[255; 4]; 10_000] };
        let mut spotted = white();
        for (x, y, shade) in [(10, 10, 0), (22, 11, 0), (90, 90, 0), (50, 50, 252)] {
            spotted.pixels[y * 100 + x] = [shade, shade, shade, 255];
        }
        let area = |left, top, right, bottom| Area { left, top, right, bottom };
        let first = Region { area: area(10.0, 10.0, 23.0, 12.0), count: 2 };
        assert_eq!(spotted.differences(&white()), [first, Region { area: area(90.0, 90.0, 91.0, 91.0), count: 1 }]);
        let mut baseline = white();
        baseline.leave_out(area(80.0, 80.0, 120.0, 120.0));
        assert_eq!(spotted.differences(&Picture::decode(&baseline.encode().unwrap()).unwrap()), [first]);
    }
}

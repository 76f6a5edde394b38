//! Joins the strips of a large screenshot into one image.

use std::io::{Cursor, Write};

use png::{ColorType, Transformations};

use super::ImageFormat;

pub(super) const JPEG_QUALITY: u8 = 90;

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Stacks PNGs of one width, the first on top. This takes seconds, so it belongs on the blocking pool.
pub(super) fn stitch(strips: &[Vec<u8>], format: ImageFormat) -> Result<Vec<u8>> {
    let sizes = strips.iter().map(|strip| Ok(reader(strip)?.info().size())).collect::<Result<Vec<_>>>()?;
    let width = sizes.first().ok_or("it has no strips")?.0;
    let height = sizes.iter().map(|(_, height)| height).sum();
    if sizes.iter().any(|(other, _)| *other != width) {
        return Err("its strips differ in width".into());
    }
    let all_pixels = || {
        let mut pixels = Vec::new();
        strips.iter().try_for_each(|strip| write_rgb(strip, &mut pixels)).map(|()| pixels)
    };
    let mut image = Vec::new();
    match format {
        ImageFormat::Png => {
            let mut encoder = png::Encoder::new(&mut image, width, height);
            encoder.set_color(ColorType::Rgb);
            encoder.set_compression(png::Compression::Balanced);
            encoder.set_filter(png::Filter::Up);
            let mut writer = encoder.write_header()?;
            let mut rows = writer.stream_writer()?;
            strips.iter().try_for_each(|strip| write_rgb(strip, &mut rows))?;
            rows.finish()?;
            writer.finish()?;
        }
        ImageFormat::Jpeg => {
            let encoder = jpeg_encoder::Encoder::new(&mut image, JPEG_QUALITY);
            encoder.encode(&all_pixels()?, width.try_into()?, height.try_into()?, jpeg_encoder::ColorType::Rgb)?;
        }
        ImageFormat::Webp => {
            let encoder = image_webp::WebPEncoder::new(&mut image);
            encoder.encode(&all_pixels()?, width, height, image_webp::ColorType::Rgb8)?;
        }
    }
    Ok(image)
}

fn reader(strip: &[u8]) -> Result<png::Reader<Cursor<&[u8]>>> {
    let mut decoder = png::Decoder::new(Cursor::new(strip));
    decoder.set_transformations(Transformations::normalize_to_color8());
    Ok(decoder.read_info()?)
}

/// A screenshot is opaque, so an alpha channel is dropped.
fn write_rgb(strip: &[u8], pixels: &mut impl Write) -> Result<()> {
    let mut reader = reader(strip)?;
    let (colors, _) = reader.output_color_type();
    while let Some(row) = reader.next_row()? {
        match colors {
            ColorType::Rgb => pixels.write_all(row.data())?,
            ColorType::Rgba => {
                let opaque: Vec<u8> = row.data().chunks(4).flat_map(|pixel| &pixel[..3]).copied().collect();
                pixels.write_all(&opaque)?;
            }
            other => return Err(format!("a strip has the colour type {other:?}").into()),
        }
    }
    Ok(())
}

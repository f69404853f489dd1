"""Segment a picture by normalised cut. From a shell: graphkit spectral-clustering in.png --clusters 3 -o out.png"""

from PIL import Image, ImageDraw

import graphkit as gk

picture = Image.new("RGB", (120, 80), "skyblue")
ImageDraw.Draw(picture).rectangle((0, 55, 120, 80), "green")
ImageDraw.Draw(picture).ellipse((70, 8, 105, 43), "gold")
picture.save("landscape.png")

result = gk.spectral_clustering("landscape.png", 3)
gk.write(result, "segments.png", overwrite=True)
print(f"Saved {result.count} segments to segments.png")

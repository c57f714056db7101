"""Layers on the page."""

from playwright.sync_api import expect

CONVOLUTION = "x = [[1, 2, 0], [0, 1, 3], [2, 1, 1]]\nk = [[1, -1], [2, 1]]\ny = conv2d(x, k)\nsum(y^2)/2"


def test_a_convolutions_window_slides_by_itself(screen):
    screen.page.emulate_media(reduced_motion="no-preference")
    screen.open(CONVOLUTION, step=3)
    window = screen.page.locator(".cell-marks .made")
    expect(window).to_have_count(8)  # Four cells of the image, and the kernel.
    expect(window.first).not_to_have_attribute("x", window.first.get_attribute("x"))
    expect(screen.box("conv2d#1")).to_contain_text("0741")

"""Each measure finds a fault that is planted for it, so that an empty list means something."""

import pytest

from tests.browser.access import faults

pytestmark = pytest.mark.slow

PAGE = '<html lang="en"><title>A page</title><main><h1>Title</h1><button>One</button>{}</main>'
RING = "<style>:focus-visible{outline:2px solid #000;outline-offset:2px}</style>"
PLANTED = {
    "axe button-name": "<button></button>",
    "axe color-contrast": '<p style="color:#aaa">Pale words</p>',
    "Cut off: p": '<p style="width:3em;overflow:hidden;white-space:nowrap">A long name</p>',
    "Cut off: text": '<svg width="40" height="30"><text y="20">A long name</text></svg>',
    "Scrolls sideways": '<div style="width:3em;overflow:auto">A_long_name</div>',
    "Overlap": '<svg><text y="20">First</text><text x="9" y="22">Second</text></svg>',
    "Faint text (4.48)": '<svg><text y="20" fill="#777">Nearly enough</text></svg>',
    "Faint mark": '<svg><circle class="dot" r="9" fill-opacity="0.3"/></svg>',
    "Faint edge": '<input aria-label="Name" style="border:1px solid #ddd">',
    "No words": '<div class="figures"><svg></svg></div>',
    "Not reached by Tab": '<button tabindex="-1">Two</button>',
    "No visible focus": '<button style="outline:none">Two</button>',
    "No visible focus: input": '<p style="overflow:hidden;display:flex"><input title="A"></p>',
    "Trapped": '<button onkeydown="return false">Two</button>',
}


def found_in(page, markup):
    page.set_content(PAGE.format(RING + markup))
    measured = faults.measure(page, "cutOff", "overlaps", "faint", "untold")
    return [*measured, *faults.axe(page), *faults.by_keyboard(page, most=20)]


def test_a_sound_page_has_none_and_each_planted_fault_is_found(page):
    assert found_in(page, '<svg><text y="20" fill="#767676">Just enough</text></svg>') == []
    for fault, markup in PLANTED.items():
        assert any(each.startswith(fault) for each in found_in(page, markup)), fault

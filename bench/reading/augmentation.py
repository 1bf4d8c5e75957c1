"""More training pages, made by cutting and recombining the labelled ones."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import accumulate

from browsergate.content.main_content.names import bits, read_name
from browsergate.content.main_content.outline import BlockOutline, ContentBox, TextBlock

STORY_LENGTHS = (200, 350, 600, 1_000, 1_600, 2_500, 4_000)
CLUTTER = bits("comments", "related")
SHORTENED_SHARE, SWAPPED_SHARE, CUT_SHARE, UNNAMED_SHARE = 0.6, 0.5, 0.15, 0.07
MISNAMED_SHARE, MISLEADING_WORDS = 0.15, ("footer", "sidebar", "menu", "header", "ad", "share", "form", "widget")
MAX_CLUTTER_BLOCKS = 200


@dataclass(eq=False)
class Leaf:
    block: TextBlock
    label: float
    images: int


@dataclass(eq=False)
class Branch:
    """A box as a tree, which is easier to edit than an outline. Edits make copies."""

    box: ContentBox
    children: list
    leaves: list[Leaf]

    @property
    def content(self):
        return sum(leaf.label * len(leaf.block.text) for leaf in self.leaves)

    @property
    def branches(self):
        return [child for child in self.children if isinstance(child, Branch)]

    def descendants(self):
        for child in self.branches:
            yield child
            yield from child.descendants()

    def edited(self, replacements):
        """A copy in which each branch or leaf among the keys gives way to its list of others."""
        children = [
            each
            for child in self.children
            for each in replacements.get(child, [child.edited(replacements) if isinstance(child, Branch) else child])
            if isinstance(each, Leaf) or each.leaves
        ]
        return Branch(self.box, children, [leaf for each in children for leaf in getattr(each, "leaves", [each])])

    def path_to_content(self):
        """This branch and those inside it that hold nearly all of its content, outermost first."""
        path, enough = [self], 0.9 * self.content
        while inner := next((each for each in path[-1].branches if each.content > enough), None):
            path.append(inner)
        return path


def tree_of(outline, labels):
    images = Counter(at for _, at in outline.images)
    leaves = [Leaf(block, labels[at], images[at]) for at, block in enumerate(outline.blocks)]
    branches = [Branch(box, [], leaves[box.start : box.end]) for box in outline.boxes]
    children = [(leaf.block.box, at, leaf) for at, leaf in enumerate(leaves)]
    children += [(branch.box.parent, branch.box.start, branch) for branch in branches[1:]]
    for parent, _, child in sorted(children, key=lambda each: each[1]):
        branches[parent].children.append(child)
    return branches[0]


def flattened(tree, original):
    """A tree as an outline with the original's title and description, and the label of each block."""
    outline = BlockOutline(original.title, original.description, original.page_name, [])

    def add(branch, parent):
        index = len(outline.boxes)
        start = len(outline.blocks)
        outline.boxes.append(replace(branch.box, parent=parent, start=start, end=start + len(branch.leaves)))
        for child in branch.children:
            if isinstance(child, Branch):
                add(child, index)
            else:
                outline.images += [(None, len(outline.blocks))] * child.images
                outline.blocks.append(replace(child.block, box=index))

    add(tree, 0)
    return outline, [leaf.label for leaf in tree.leaves]


def shortened(tree, rng):
    """The page with the middle of its article cut out. Some of what interrupted the article may stay."""
    sizes = [leaf.label * len(leaf.block.text) for leaf in tree.leaves]
    wanted, total, interrupted = rng.choice(STORY_LENGTHS), sum(sizes), rng.random() < 0.5
    return tree.edited(
        {
            leaf: []
            for at, (leaf, size, so_far) in enumerate(zip(tree.leaves, sizes, accumulate(sizes), strict=True))
            if so_far - size > 0.8 * wanted and so_far < total - 0.2 * wanted
            if size or not interrupted or at // 8 % 6
        }
    )


def thinned(tree, rng):
    """The page without some of its boxes, taken at random."""
    share, most = rng.uniform(0, 2 * CUT_SHARE), tree.content / 3
    return tree.edited({each: [] for each in tree.descendants() if rng.random() < share and each.content <= most})


def in_template(tree, host, rng):
    """The page's content, with a box or two from around it, in place of another page's."""
    inner, outer = tree.path_to_content()[1:], host.path_to_content()[1:]
    if not inner or not outer:
        return tree
    return host.edited({rng.choice(outer[-3:]): [rng.choice(inner[-3:])]})


def with_clutter(tree, clutter, rng):
    """The page with a section from another site put after its article, inside one of the boxes around that."""
    path = tree.path_to_content()
    after = rng.choice([*path[1:][-3:], max(reversed(path[-1].leaves), key=lambda leaf: leaf.label > 0.5)])
    if isinstance(after, Leaf):
        after = next(each for each in path[-1].children if after in getattr(each, "leaves", [each]))
    return tree.edited({after: [after, clutter]})


def clutter_of(branch):
    """The outermost sections that are named as comments or teasers, and are no part of the article."""
    for child in branch.branches:
        if child.content or not read_name(child.box.name)[1] & CLUTTER:
            yield from clutter_of(child)
        elif 3 < len(child.leaves) <= MAX_CLUTTER_BLOCKS and sum(len(leaf.block.text) for leaf in child.leaves) > 300:
            yield child


def unnamed(branch):
    """A copy without ids and classes, like a site whose names are generated or in an unknown language."""
    children = [unnamed(child) if isinstance(child, Branch) else child for child in branch.children]
    return Branch(replace(branch.box, name=branch.box.tag), children, branch.leaves)


def misnamed(tree, rng):
    """The page with a misleading word in the name of a box that holds content, and of the boxes named like it."""
    holders = [each for each in tree.descendants() if each.content > 0.15 * tree.content]
    name, word = rng.choice(holders or [tree]).box.name, rng.choice(MISLEADING_WORDS)

    def renamed(branch):
        children = [renamed(child) if isinstance(child, Branch) else child for child in branch.children]
        box = replace(branch.box, name=f"{name} {word}") if branch.box.name == name else branch.box
        return Branch(box, children, branch.leaves)

    return renamed(tree)


class Augmenter:
    def __init__(self, pages):
        """Each page is its type, its outline and its labels."""
        self.pages = [(kind, outline, tree_of(outline, labels)) for kind, outline, labels in pages]
        self.trees_by_type = defaultdict(list)
        for kind, _, tree in self.pages:
            self.trees_by_type[kind].append(tree)
        self.clutter = [each for kind, _, tree in self.pages if kind == "article" for each in clutter_of(tree)]

    def variant(self, index, rng):
        """A new outline and its labels, made from a page."""
        kind, outline, tree = self.pages[index]
        if kind == "article" and rng.random() < SHORTENED_SHARE:
            tree = shortened(tree, rng)
        if rng.random() < SWAPPED_SHARE:
            tree = in_template(tree, rng.choice(self.trees_by_type[kind]), rng)
        tree = thinned(tree, rng)
        if not tree.leaves:
            tree = self.pages[index][2]
        if rng.random() < MISNAMED_SHARE:
            tree = misnamed(tree, rng)
        for _ in range(rng.choice((0, 0, 1, 2)) if kind == "article" else 0):
            tree = with_clutter(tree, rng.choice(self.clutter), rng)
        return flattened(unnamed(tree) if rng.random() < UNNAMED_SHARE else tree, outline)

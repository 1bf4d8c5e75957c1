// Which marker of the last serialisation stands for this frame element, or -1.
(element) => window[Symbol.for("browsergate.frames")]?.indexOf(element) ?? -1;

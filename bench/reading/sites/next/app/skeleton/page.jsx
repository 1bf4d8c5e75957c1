import { Late } from "../offer";

export default function Page() {
  return <Late meanwhile={<div className="h-8 animate-pulse rounded bg-gray-200" />} />;
}

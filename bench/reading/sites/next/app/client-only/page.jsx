"use client";
import dynamic from "next/dynamic";

const Offer = dynamic(() => import("../offer"), { ssr: false });

export default function Page() {
  return <Offer />;
}
